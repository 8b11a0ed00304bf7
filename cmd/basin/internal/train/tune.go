package train

import (
	"context"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

const (
	// tunedDeviation is that of each input in a tuned run. With 1, the network fits more of the noise.
	tunedDeviation = 0.5

	folds = 5
	// enoughHeldOut is the number of rows after which no further fold is tried.
	enoughHeldOut = 2000
	fewestSteps   = 50
)

// A search tries lengths of run on some folds of the training rows.
type search struct {
	epochs []int // in descending order
	folds  int   // 0 if there is no search
}

// planSearch has no fold for weights that go on from others, which may have seen the rows that it would hold out.
func (p *Problem) planSearch() search {
	if !*p.settings.Tune || p.from != nil {
		return search{}
	}
	s := search{[]int{*p.settings.Epochs}, min(folds, 1+(folds*enoughHeldOut-1)/p.train.X.Rows)}
	for epochs := s.epochs[0] / 4; epochs*p.stepsPerEpoch > max(fewestSteps, p.settings.Warmup); epochs /= 4 {
		s.epochs = append(s.epochs, epochs)
	}
	return s
}

// MostSteps counts the steps of the search and of the longest run that may follow it.
func (p *Problem) MostSteps() int64 {
	s, epochs := p.planSearch(), int64(*p.settings.Epochs)
	for _, tried := range s.epochs {
		epochs += int64(s.folds * tried)
	}
	return epochs * int64(p.stepsPerEpoch)
}

// chooseEpochs finds by cross-validation how long to train. It returns 0 unless the best length beats the linear
// model by more than chance would. A row's fold follows from its content, so equal rows share one.
func (p *Problem) chooseEpochs(ctx context.Context, stepped func()) (int, error) {
	s := p.planSearch()
	if s.folds == 0 {
		return *p.settings.Epochs, nil
	}
	var linear tally
	gains := make([]tally, len(s.epochs)) // over the linear model, in the error of each held-out row
	for fold := range uint64(s.folds) {
		isHeld := func(row int) bool { return p.trainHashes[row]%folds == fold }
		rest := p.scaling.apply(p.train, func(row int) bool { return !isHeld(row) })
		held := p.scaling.apply(p.train, isHeld)
		if rest.X.Rows == 0 || held.X.Rows == 0 {
			continue
		}
		w, err := p.fitLinear(rest)
		if err != nil {
			return 0, err
		}
		linearErrors := p.rowErrors(p.linearNetwork(), w, held)
		for _, e := range linearErrors {
			linear.add(e)
		}
		for i, epochs := range s.epochs {
			w, err = p.fit(ctx, rest, epochs, nil, func(int, []float32) error { stepped(); return nil })
			if err != nil {
				return 0, err
			}
			for row, e := range p.rowErrors(p.network, w, held) {
				gains[i].add(linearErrors[row] - e)
			}
		}
	}
	best := 0
	for i, gain := range gains {
		if gain.mean > gains[best].mean {
			best = i
		}
	}
	if p.canBeLinear() && !p.isClear(gains[best], linear) {
		return 0, nil
	}
	return s.epochs[best], nil
}

// isClear is a one-sided test of a gain at the level of 5%. One large target can make the standard
// error as large as the gain itself, so it is also enough to halve the linear model's squared error.
func (p *Problem) isClear(gain, linear tally) bool {
	const normalQuantile = 1.645
	return gain.mean > normalQuantile*gain.standardError() || p.settings.Task == regression && gain.mean > linear.mean/2
}

func (p *Problem) rowErrors(network sgd.Network, w []float32, e examples) []float64 {
	errors := make([]float64, e.X.Rows)
	p.eachLoss(network, w, e, func(row int, _ float64, outputs []float32) {
		errors[row] = rowError(outputs, e.truth.At(row, 0), p.settings.Task)
	})
	return errors
}

// canBeLinear reports whether the network has the linear model's loss, and room for [Problem.asNetwork].
func (p *Problem) canBeLinear() bool {
	isNarrow := func(width int) bool { return width < 2*p.outputs() }
	return p.network.Loss == p.linearNetwork().Loss && !slices.ContainsFunc(p.settings.Hidden, isNarrow)
}

// asNetwork gives the network weights with which it computes a linear model. Each output z passes through a hidden
// layer in two units, as σ(z) − σ(−z). The other units are random and unread, so a later round can train them.
func (p *Problem) asNetwork(linear []float32) []float32 {
	gain, shrink := float32(0.5), 1.0
	switch p.network.Activation {
	case sgd.ReLU:
		gain = 1
	case sgd.Tanh:
		shrink = 0x1p-8 // into the part where it is straight
	}
	w := make([]float32, p.network.Dim())
	sgd.RandomWeights(p.network, w, sgd.Stream(p.settings.Seed, 0, sgd.ForStart), kernels.Threads(p.threads))
	layers := sgd.Layers(p.network, w)
	set := func(row []float32, scale float64, z []float32) {
		clear(row)
		addScaled(row[:len(z)], scale, z)
	}
	for output := range p.outputs() {
		// z is the weights that give the output from a layer's inputs, and scale undoes any shrinking.
		z, scale := linear[output*p.train.X.Cols:][:p.train.X.Cols], 1.0
		for _, layer := range layers[:len(layers)-1] {
			set(layer.Row(2*output), scale*shrink, z)
			set(layer.Row(2*output+1), -scale*shrink, z)
			z, scale = append(make([]float32, 2*output), gain, -gain), 1/shrink
		}
		set(layers[len(layers)-1].Row(output), scale, z)
	}
	return w
}
