package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// GoOn returns the settings of a run that starts from the model's weights. The
// network, the task and the split stay the model's. isGiven says whether the
// user gave a flag, which must then agree.
func (m *Model) GoOn(s Settings, isGiven func(flag string) bool) (Settings, error) {
	saved := m.Settings
	for _, c := range []struct {
		flag   string
		agrees bool
	}{
		{"hidden", slices.Equal(s.Hidden, saved.Hidden)}, {"activation", s.Activation == saved.Activation},
		{"bias", s.Bias == saved.Bias}, {"task", (s.Task == regression) == (saved.Task == regression)}, {"init-scale", false},
	} {
		if isGiven(c.flag) && !c.agrees {
			return s, fmt.Errorf("--%s does not go with --from, whose weights settle it: leave it out", c.flag)
		}
	}
	s.Hidden, s.Activation, s.Bias, s.Task = saved.Hidden, saved.Activation, saved.Bias, saved.Task
	s.Loss, s.Tune = cmp.Or(s.Loss, saved.Loss), cmp.Or(s.Tune, new(*saved.Tune && s.canTune()))
	s.Round, s.SplitSeed = saved.Round+1, new(saved.splitSeed())
	return s, s.Check()
}

func (s Settings) splitSeed() uint64 {
	if s.SplitSeed != nil {
		return *s.SplitSeed
	}
	return s.Seed
}

// Recall finds the rows of the last round of a model that has no record of them, if data is its data file. The
// proof is that the weights have their recorded losses on the two sides of the split that its seed made.
func (m *Model) Recall(data *dataset.Data, threads int) bool {
	if data.Len() != m.record.Rows {
		return false
	}
	order, held := m.Settings.shuffle(data.Len()), data.Len()-m.record.TrainRows
	if held < 0 || held >= data.Len() {
		return false
	}
	p, trainRows := m.problem(threads), data.Subset(order[held:])
	train, errTrain := p.encode(trainRows)
	test, errTest := p.encode(data.Subset(order[:held]))
	if errTrain != nil || errTest != nil || !m.hasLossesOn(train, test, threads) {
		return false
	}
	m.seen = history{isPartial: m.Settings.Round > 0}.with(trainRows.RowHashes(m.Encoding))
	return true
}

// WentOnFrom reports whether the model's last round began at another's weights.
func (m *Model) WentOnFrom(earlier *Model) bool {
	start, _ := store.Hash(store.Locate(m.Dir, startName)) // a file that cannot be read matches nothing
	return m.Settings.Round == earlier.Settings.Round+1 && start == earlier.weightsHash
}

// Inherit adds the rows of the earlier rounds to those that Recall has found.
func (m *Model) Inherit(earlier *Model) { m.seen = earlier.seen.with(m.seen.hashes) }

// problem is as much of the model's own as encoding and scoring need.
func (m *Model) problem(threads int) *Problem {
	return &Problem{settings: m.Settings, encoding: m.Encoding, network: m.Network, threads: threads}
}

// hasLossesOn reports whether the weights have the losses of the record on two sets. The second may be empty.
func (m *Model) hasLossesOn(train, test examples, threads int) bool {
	agrees := func(e examples, recorded float64) bool {
		return math.Abs(m.problem(threads).score(m.Weights, e).loss-recorded) <= 1e-5*recorded // it has six digits
	}
	return train.X.Rows == m.record.TrainRows && agrees(train, float64(m.record.TrainLoss)) &&
		(test.X.Rows == 0 || agrees(test, float64(m.record.TestLoss)))
}
