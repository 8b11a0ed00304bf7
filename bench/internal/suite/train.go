package suite

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

const (
	trainHidden = "256,256"
	// fashionLink is the data set's name in the scratch folder, where the command and the workers run.
	fashionLink = "fashion"
	// leastAccuracy is well under what one epoch gives, and far over what a broken one would.
	leastAccuracy = 0.7
)

func trainCases() []Case { return []Case{{"train/fashion-mnist", runTrain}} }

// trainReport is the part of basin train's JSON that is read here.
type trainReport struct {
	TestAccuracy float64 `json:"test_accuracy"`
	Settings     struct {
		Batch int
		Rate  float64
	}
}

func verifyAccuracy(accuracy float64) error {
	if !(accuracy >= leastAccuracy) {
		return fmt.Errorf("wrong result: the test accuracy is %g, want at least %g", accuracy, leastAccuracy)
	}
	return nil
}

func (s *session) train(epochs int) (report trainReport, elapsed time.Duration, err error) {
	out, err := os.MkdirTemp(s.scratch, "train")
	if err != nil {
		return report, 0, err
	}
	stdout, elapsed, err := s.basinCommand(1, kernels.ActiveISA(), "train",
		fashionLink+"/train-images-idx3-ubyte.gz", "--labels", fashionLink+"/train-labels-idx1-ubyte.gz",
		"--test", fashionLink+"/t10k-images-idx3-ubyte.gz", "--test-labels", fashionLink+"/t10k-labels-idx1-ubyte.gz",
		"--hidden", trainHidden, "--epochs", strconv.Itoa(epochs), "--out", out, "--json")
	if err == nil {
		err = json.Unmarshal(stdout, &report)
	}
	if err == nil {
		err = verifyAccuracy(report.TestAccuracy)
	}
	return report, elapsed, err
}

// epoch times an epoch as the difference between a long run and a short one.
// That leaves out the reading and the final report, as PyTorch's figure does.
func (s *session) epoch() (time.Duration, error) {
	const extra = 4
	_, short, err := s.train(1)
	if err != nil {
		return 0, err
	}
	_, long, err := s.train(1 + extra)
	return (long - short) / extra, err
}

func runTrain(s *session) error {
	if _, err := os.Stat(s.Fashion); err != nil {
		s.problem(fmt.Errorf("not measured, for want of Fashion-MNIST (Debian's dataset-fashion-mnist, or -fashion): %w", err))
		return nil
	}
	if err := os.Symlink(s.Fashion, filepath.Join(s.scratch, fashionLink)); err != nil {
		return err
	}
	// PyTorch gets the batch and the rate that basin chooses by default.
	defaults, elapsed, err := s.train(1)
	if err != nil {
		return err
	}
	ours := commandEntry("", 1, s.epoch)
	ours.Check = func() (time.Duration, error) { return elapsed, nil } // the run above was checked
	accuracy := make([]float64, 1)
	t := task[float64]{
		request: fmt.Sprintf("train %s %s %d %g", fashionLink, trainHidden, defaults.Settings.Batch, defaults.Settings.Rate),
		work:    1, result: accuracy,
		heat:   func(string) string { return "" }, // both forms are reported
		verify: func() error { return verifyAccuracy(accuracy[0]) },
	}
	f := field{entries: []contest.Entry{ours}}
	if err := t.enter(s, &f, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := func(rival string) scoreboard.Heading {
		return scoreboard.Heading{Title: "An epoch of basin train / " + rival, Unit: scoreboard.Time("seconds", 1)}
	}
	name := fmt.Sprintf("Fashion-MNIST, batch %d", defaults.Settings.Batch)
	s.add(heading("PyTorch at its best"), name, o.against("", anyPeer))
	s.add(heading("PyTorch with autograd"), name, o.against("", func(r *contest.Result) bool { return r.Form == "autograd" }))
	return nil
}
