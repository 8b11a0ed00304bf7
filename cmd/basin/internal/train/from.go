package train

import (
	"fmt"
	"slices"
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
	if s.Loss == "" {
		s.Loss = saved.Loss
	}
	s.Round, s.SplitSeed = saved.Round+1, new(saved.splitSeed())
	return s, s.Check()
}

func (s Settings) splitSeed() uint64 {
	if s.SplitSeed != nil {
		return *s.SplitSeed
	}
	return s.Seed
}

// keepsOut reports whether the rows that a split of the model's seed holds out are ones that it never saw.
// A smaller share is the start of the same shuffle.
func (m *Model) keepsOut(rows int, share float64) bool {
	return m.Settings.TestShare != nil && rows == m.Rows && share <= *m.Settings.TestShare
}
