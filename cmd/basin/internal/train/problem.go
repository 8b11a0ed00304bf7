// Package train fits one network to a user's data, measures it and saves it.
package train

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/sgd"
)

// Problem is encoded data with the network and settings to train on it.
type Problem struct {
	// Notes say what the target was taken for and which rows are the test set.
	Notes []string

	settings      Settings
	recipe        settings.Settings
	stepsPerEpoch int
	encoding      *dataset.Encoding
	schema        *dataset.Schema
	network       sgd.Network
	train, test   examples
	split         [2][]int // the data file's row numbers in each of those
	testTwins     int      // the ordered pairs of equal rows that were held out
	trainHashes   []uint64 // of each training row
	scaling       scaling  // of the inputs, if the run is tuned
	from          *Model   // nil for a random start
	seen          history  // the rows of earlier rounds, and once they are chosen this one's too
	fingerprint   string   // of all that shapes the result, but for the settings
	inputNorm     float64  // Frobenius, of the training inputs
	threads       int
}

// examples are encoded rows.
type examples struct {
	X     kernels.Matrix[float32]
	truth kernels.Matrix[float32] // one column: the class number or the standardised target
}

// NewProblem prepares training on data, from a model's weights unless that is nil. If test is nil,
// a share of data is held out.
func NewProblem(data, test *dataset.Data, s Settings, from *Model, threads int) (*Problem, error) {
	p := &Problem{settings: s.withMethod(), schema: data.Schema(), from: from, threads: threads}
	because := p.chooseTask(data)
	if from != nil {
		p.encoding, p.seen, because = from.Encoding, from.seen, "the saved weights did"
	}
	var err error
	var trainAt, testAt []int // nil with a test file
	var rows []uint64         // in the file's order, which is far quicker than in the shuffle's
	whole := data
	if test == nil || from != nil {
		rows = whole.RowHashes(p.encoding)
	}
	if test == nil {
		if trainAt, testAt, err = p.holdOut(rows); err != nil {
			return nil, err
		}
		data, test = whole.Subset(trainAt), whole.Subset(testAt)
		p.split[1] = test.RowNumbers()
	}
	p.split[0] = data.RowNumbers()
	if from == nil {
		p.settings.InitScale = cmp.Or(p.settings.InitScale, new(p.defaultInitScale()))
		if p.encoding, err = data.Fit(p.settings.Task == classes, dataset.Range); err != nil {
			return nil, err
		}
		rows = whole.RowHashes(p.encoding) // those without an encoding served only to split
	}
	var testFileRows []uint64
	p.remember(rows, trainAt)
	if trainAt == nil {
		testFileRows = test.RowHashes(p.encoding)
		test = p.withoutSeen(test, testFileRows)
	}
	p.takeFingerprint(rows, testFileRows)
	if test.Len() == 0 {
		p.Notes = append(p.Notes,
			"no row is left to test on, so there will be no test score: give new rows as --test FILE")
	}
	p.noteTask(because)
	if s.Tune == nil && !*p.settings.Tune && s.canTune() {
		p.Notes = append(p.Notes, "the run is not tuned, as flags say how to train: --tune would choose the rest")
	}
	p.Notes = append(p.Notes, p.encoding.Outliers(test)...)
	if err := p.chooseNetwork(); err != nil {
		return nil, err
	}
	if err := p.chooseSteps(data.Len()); err != nil {
		return nil, err
	}
	if err := p.reserveMemory(data.Len() + test.Len()); err != nil {
		return nil, err
	}
	if p.train, err = p.encode(data); err != nil {
		return nil, err
	}
	if p.test, err = p.encode(test); err != nil {
		return nil, err
	}
	p.inputNorm = norms.Frobenius(p.train.X, norms.Threads(threads))
	if *p.settings.Tune {
		p.scaling = standardScaling(p.train.X, tunedDeviation)
	}
	p.settings.Rate = cmp.Or(p.settings.Rate, new(p.defaultRate()))
	p.recipe.Eta = *p.settings.Rate
	return p, nil
}

// chooseTask sets the task and the loss, and gives the reason for the task.
func (p *Problem) chooseTask(data *dataset.Data) (because string) {
	s := &p.settings
	isClasses := s.Task != regression
	switch {
	case s.Task != "":
		because = "--task says so"
	case s.needsClasses():
		because = "the loss is " + s.Loss
	default:
		isClasses, because = data.LooksLikeClasses()
		because += "; --task overrides this"
	}
	if isClasses {
		s.Task, s.Loss = classes, cmp.Or(s.Loss, sgd.CrossEntropy.String())
	} else {
		s.Task, s.Loss = regression, cmp.Or(s.Loss, ifTuned(*s, sgd.Squared, sgd.Bounded).String())
	}
	return because
}

func (p *Problem) noteTask(because string) {
	task := "a quantity (regression)"
	if p.settings.Task == classes {
		task = fmt.Sprint(len(p.encoding.Target.Classes), " classes")
	}
	p.Notes = append(p.Notes, fmt.Sprintf("took the target %.60q for %s: %s", p.encoding.Target.Column, task, because))
}

func (p *Problem) takeFingerprint(rows, testFileRows []uint64) {
	hash := sha256.New()
	fmt.Fprintln(hash, string(mustJSON(p.encoding)), len(rows), len(p.split[1]))
	if p.from != nil {
		fmt.Fprintln(hash, p.from.weightsHash)
	}
	_ = cmp.Or(writeHashes(hash, rows), writeHashes(hash, testFileRows)) // a hash takes any write
	p.fingerprint = fmt.Sprintf("%x", hash.Sum(nil))
}

func (p *Problem) chooseNetwork() error {
	outputs := 1
	if p.settings.Task == classes {
		outputs = len(p.encoding.Target.Classes)
	}
	p.network = sgd.Network{
		Widths: slices.Concat([]int{p.encoding.Inputs()}, p.settings.Hidden, []int{outputs}), Bias: p.settings.Bias,
	}
	if weights := p.network.Dim(); weights > maxWeights {
		return fmt.Errorf("the widths %v make %d weights, over the limit of %d", p.network.Widths, weights, maxWeights)
	}
	var err error
	p.network, err = p.settings.network(p.network.Widths)
	return err
}

// network is the one that the settings describe, both to train and to load.
func (s Settings) network(widths []int) (sgd.Network, error) {
	n := sgd.Network{Widths: widths, Bias: s.Bias}
	err := cmp.Or(n.Activation.UnmarshalText([]byte(s.Activation)), n.Loss.UnmarshalText([]byte(s.Loss)))
	return n, cmp.Or(err, n.Validate())
}

func (p *Problem) outputs() int { return p.network.Widths[len(p.network.Widths)-1] }

func (p *Problem) encode(data *dataset.Data) (examples, error) {
	x, y, err := dataset.Encode[float32](p.encoding, data)
	if err != nil {
		return examples{}, err
	}
	return examples{kernels.MatrixOf(data.Len(), p.encoding.Inputs(), x), kernels.MatrixOf(data.Len(), 1, y)}, nil
}

// risk is a network's mean loss over some examples.
func (p *Problem) risk(n sgd.Network, e examples) (*sgd.Risk[float32], error) {
	return sgd.NewRisk(n, sgd.Data[float32]{X: e.X, Y: p.settings.targets(n, e.truth)}, kernels.Threads(p.threads))
}

// targets puts a column of class numbers or standardised targets in the form that a network's loss takes.
func (s Settings) targets(n sgd.Network, truth kernels.Matrix[float32]) kernels.Matrix[float32] {
	if s.Task == regression || n.Loss == sgd.CrossEntropy {
		return truth
	}
	// The other losses measure the distance to a one-hot row, which for the hinge has -1 in place of 0.
	y := kernels.NewMatrix[float32](truth.Rows, n.Widths[len(n.Widths)-1])
	for i := 0; i < len(y.Data) && n.Loss == sgd.Hinge; i++ {
		y.Data[i] = -1
	}
	for i := range truth.Rows {
		y.Set(i, int(truth.At(i, 0)), 1)
	}
	return y
}
