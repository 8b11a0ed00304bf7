package stagnation

import (
	"slices"
	"sync"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// A watcher fills in the records of one group of replicas as they run.
type watcher[T kernels.Float] struct {
	*Study[T]
	path      asm.Path
	cancelled func() bool
	histories *sync.Pool // shared by the watchers of a run
	records   []Record[T]

	history *history[T]
	motion  *motion[T]
	scans   []scan
	// seen is how many steps each replica has been seen at.
	seen []int
	// reviewed counts the steps that have left the history, and marked those of
	// TBar among them. passed counts those of TBar that have been seen.
	reviewed, marked, passed int
}

// observe is an [sgd.GroupObserver].
func (w *watcher[T]) observe(step int, weights kernels.Matrix[T], running []bool) {
	if step == 0 {
		w.begin(weights)
	}
	for lane, on := range running {
		switch {
		case on:
			w.seen[lane]++
		case step > 0 && w.seen[lane] == step:
			w.checkWall(lane) // it has just diverged, and its column means nothing from now on
		}
	}
	if step > 0 {
		w.motion.moveTo(weights.Data)
	}
	if w.passed < len(w.TBar) && w.TBar[w.passed] == step {
		w.recordSquaredStep(running)
	}
	w.history.push(weights.Data)
	last := step == w.Ensemble.Steps || !slices.Contains(running, true)
	if last || w.history.full() {
		w.review()
	}
	if last {
		w.end(running)
	}
}

func (w *watcher[T]) begin(start kernels.Matrix[T]) {
	var ok bool
	if w.history, ok = w.histories.Get().(*history[T]); !ok {
		w.history = newHistory(w.Set, start.Rows, min(w.Ensemble.Steps+1, historyElements)*start.Stride, w.path, w.cancelled)
	}
	w.history.lanes = start.Stride
	w.motion = newMotion(start.Data, start.Stride, w.path)
	w.seen = make([]int, len(w.records))
}

func (w *watcher[T]) end(running []bool) {
	for lane, on := range running {
		if on {
			w.checkWall(lane)
		}
	}
	w.histories.Put(w.history)
}

func (w *watcher[T]) checkWall(lane int) {
	w.records[lane].TouchedWall = w.Ensemble.Box > 0 && w.motion.reached(lane, T(w.Ensemble.Box))
}

func (w *watcher[T]) recordSquaredStep(running []bool) {
	w.motion.takeMeans(func(lane int, mean float64) {
		if lane < len(running) && running[lane] {
			w.records[lane].SquaredStep[w.passed] = mean
		}
	})
	w.passed++
}

// review brings the records up to date with the history, and empties it.
func (w *watcher[T]) review() {
	h := w.history
	needLower := false
	w.scans = w.scans[:0]
	for lane := range w.records {
		needLower = w.addScans(lane) || needLower
	}
	h.bracket(needLower)
	w.eachMark(func(p int, _ *float64) { h.wanted = append(h.wanted, p) })
	h.resolve(w.scans, w.reviewed)
	w.eachMark(func(p int, distance *float64) { *distance = h.upper[p] })
	w.reviewed, w.marked, h.points = w.reviewed+h.steps(), w.passed, 0
}

// addScans looks backwards for a replica's last exits, and forwards for the
// first entries that it still lacks. It reports whether there are any of those.
func (w *watcher[T]) addScans(lane int) (entries bool) {
	record, lanes, steps := &w.records[lane], w.history.lanes, w.seen[lane]-w.reviewed
	if steps <= 0 {
		return false
	}
	for i, delta := range w.Delta {
		w.scans = append(w.scans, scan{(steps-1)*lanes + lane, -lanes, steps, delta, false, &record.LastExit[i]})
		if w.FirstEntry && record.FirstEntry[i] == never {
			w.scans = append(w.scans, scan{lane, lanes, steps, delta, true, &record.FirstEntry[i]})
			entries = true
		}
	}
	return entries
}

// eachMark visits the points of the history that are at a step of TBar, with
// the place of their distance in the record.
func (w *watcher[T]) eachMark(visit func(p int, distance *float64)) {
	for i := w.marked; i < w.passed; i++ {
		for lane, seen := range w.seen {
			if step := w.TBar[i]; step < seen {
				visit((step-w.reviewed)*w.history.lanes+lane, &w.records[lane].Distance[i])
			}
		}
	}
}
