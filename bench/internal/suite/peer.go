package suite

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/bench/internal/worker"
	"github.com/basin/basin/kernels"
)

// peer is a library that runs in a worker.
type peer struct {
	library string
	program string   // a native worker in out/bin, or
	python  string   // an environment, whose worker is workers/NAME_worker.py
	script  string   // stands for that NAME where an environment has a second worker
	variant string   // added to the forms' names where a library runs in several workers
	env     []string // beside oneThreadEnv
	caveat  string
}

var (
	openBLAS = &peer{library: "OpenBLAS", program: "openblas"}
	oneDNN   = &peer{library: "oneDNN", program: "onednn", caveat: "it has no float64 product"}
	libxsmm  = &peer{library: "LIBXSMM", program: "libxsmm"}
	mkl      = &peer{library: "MKL", program: "mkl", caveat: "it takes slower paths on CPUs that are not Intel's"}
	blis     = &peer{library: "BLIS", program: "blis"}
	gomlx    = &peer{library: "gomlx", program: "gomlx", caveat: "its graph executor dominates on tiny layers"}
	// BLIS does not pick its AVX-512 kernel on AMD CPUs by itself.
	blisAVX512 = &peer{library: "BLIS", program: "blis", variant: "-skx", env: []string{"BLIS_ARCH_TYPE=skx"}}
	numPy      = &peer{library: "NumPy/SciPy", python: "numpy"}
	pyTorch    = &peer{library: "PyTorch", python: "torch"}
	jax        = &peer{library: "JAX", python: "jax"}
)

func nativeProducts() []*peer {
	peers := []*peer{openBLAS, oneDNN, libxsmm, mkl, blis, gomlx}
	if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL) {
		peers = append(peers, blisAVX512)
	}
	return peers
}

var oneThreadEnv = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "BLIS_NUM_THREADS=1"}

func (s *session) command(p *peer) *exec.Cmd {
	command := exec.Command(s.program(p.program))
	if p.python != "" {
		command = exec.Command(filepath.Join(s.Peers, p.python, "bin", "python"),
			"-B", "-E", "-s", filepath.Join(s.Module, "workers", cmp.Or(p.script, p.python)+"_worker.py"))
	}
	// OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE can halve OpenBLAS's speed.
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	command.Env = slices.Concat(inherited, oneThreadEnv, p.env,
		[]string{"JAX_COMPILATION_CACHE_DIR=" + filepath.Join(s.Module, "out", "jax-cache")})
	command.Dir = s.scratch
	return command
}

func (s *session) program(name string) string { return filepath.Join(s.Module, "out", "bin", name) }

// startedPeer has a nil worker if the peer is missing.
type startedPeer struct{ worker *worker.Worker }

// start returns p's worker, or nil if it cannot run. One that has crashed is started again.
func (s *session) start(p *peer) *worker.Worker {
	started, seen := s.workers[p]
	if seen && (started.worker == nil || !started.worker.Stopped()) {
		return started.worker
	}
	w, err := worker.Start(s.command(p))
	s.workers[p] = startedPeer{w}
	switch {
	case err != nil:
		s.problem(fmt.Errorf("%s is missing: %w", p.library, err))
	case !seen:
		line := strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", p.library+p.variant, w.Version, p.caveat), "; ")
		s.board.Setting = append(s.board.Setting, line+".")
	}
	return w
}

// task is a case as the workers see it.
type task[T kernels.Float] struct {
	request  string         // what follows "setup"
	operands map[string][]T // by file name
	work     float64
	result   []T // where a worker's output is read into
	verify   func() error
	heat     func(form string) string
}

func oneHeat(string) string { return "peers" }

// enter adds to the field every form that the peers have for t.
func (t task[T]) enter(s *session, f *field, peers ...*peer) error {
	for name, values := range t.operands {
		if err := os.WriteFile(filepath.Join(s.scratch, name), operand.Bytes(values), 0o600); err != nil {
			return err
		}
	}
	for _, p := range peers {
		w := s.start(p)
		if w == nil {
			f.missing = append(f.missing, p.library)
			continue
		}
		forms, err := w.Setup(t.request)
		if err != nil {
			s.problem(fmt.Errorf("%s: %w", p.library, err))
			f.missing = append(f.missing, p.library)
		}
		for i, form := range forms {
			f.entries = append(f.entries, contest.Entry{
				Library: p.library, Form: form + p.variant, Heat: t.heat(form), Work: t.work,
				Time:  func(calls int) (time.Duration, error) { return w.Time(i, calls) },
				Check: func() (time.Duration, error) { return t.check(s, w, i) },
			})
		}
	}
	return nil
}

func (t task[T]) check(s *session, w *worker.Worker, form int) (time.Duration, error) {
	elapsed, err := w.Check(form)
	if err != nil {
		return 0, err
	}
	file := filepath.Join(s.scratch, worker.ResultFile)
	output, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	if want := len(operand.Bytes(t.result)); len(output) != want {
		return 0, fmt.Errorf("the result has %d bytes, want %d", len(output), want)
	}
	copy(operand.Bytes(t.result), output)
	if err := os.Remove(file); err != nil {
		return 0, err
	}
	return elapsed, t.verify()
}

// local returns an entry of this process that writes t's result and is checked as a worker is.
func (t task[T]) local(library, form string, call func()) contest.Entry {
	return contest.Local(library, form, t.work, func() { poison(t.result) }, call, t.verify)
}

// compare adds the row of our entry against the fastest form of the peers.
func (t task[T]) compare(s *session, ours contest.Entry, h scoreboard.Heading, name string, peers ...*peer) error {
	f := field{entries: []contest.Entry{ours}}
	if err := t.enter(s, &f, peers...); err != nil {
		return err
	}
	return s.addContest(f, h, name)
}
