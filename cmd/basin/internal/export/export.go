// Package export writes replayed replicas as a table and arrays, for pandas and NumPy.
package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/kernels"
)

// MaxBytes is the size beyond which an export is taken for a slip.
const MaxBytes = 2 << 30

// The files of an export.
const (
	arraysName   = "arrays.npz"
	outcomesName = "outcomes.csv"
)

// Export is a choice of replicas, and of how much of their paths to keep.
type Export struct {
	*experiment.Replay
	Chosen Replicas
	// Every is the steps between two points of a path, or 0 for no paths.
	Every   int
	Threads int
	// Inputs are the files that the replay has read.
	Inputs []string
}

// CheckSize refuses an export that is too large to be meant.
func (e Export) CheckSize() error {
	const rowBytes, bytesPerDelta = 200, 20
	numbers := (2 + float64(e.pathLength())) * float64(e.Weights)
	if e.HasOwn {
		numbers += float64(e.Weights)
	}
	if e.Widths != nil {
		numbers += float64(e.Examples) * float64(e.inputs()+e.outputs())
	}
	each := numbers*float64(e.numberSize()) + float64(rowBytes+bytesPerDelta*len(e.Delta))
	size := each*float64(e.Chosen.Count()) + float64(e.Kept)*float64(e.Weights)*float64(e.numberSize()) + 8*float64(e.pathLength())
	if size <= MaxBytes {
		return nil
	}
	advice := "choose fewer with --replicas"
	if e.Every > 0 {
		advice += ", or raise --every"
	}
	return fmt.Errorf("the export of %d replicas would take %.4g GiB, and the limit is %d GiB: %s",
		e.Chosen.Count(), size/(1<<30), MaxBytes>>30, advice)
}

func (e Export) numberSize() int {
	if e.IsDouble {
		return 8
	}
	return 4
}

func (e Export) inputs() int  { return e.Widths[0] }
func (e Export) outputs() int { return e.Widths[len(e.Widths)-1] }

// pathLength counts the multiples of Every, and the last step.
func (e Export) pathLength() int {
	if e.Every == 0 {
		return 0
	}
	return 2 + (e.Steps-1)/e.Every
}

// Write replays the replicas, calling done with the number that have just finished,
// and replaces the export in a folder.
func (e Export) Write(ctx context.Context, folder *store.Folder, done func(replicas int)) error {
	if e.IsDouble {
		return write[float64](ctx, e, folder, done)
	}
	return write[float32](ctx, e, folder, done)
}

// exporter keeps what the replay gives in scratch files,
// since replicas run side by side and arrays are written in turn.
type exporter[T kernels.Float] struct {
	Export
	start, final, path, own spool[T]
	outcomes                *os.File
}

func write[T kernels.Float](ctx context.Context, e Export, folder *store.Folder, done func(int)) (err error) {
	x := &exporter[T]{Export: e}
	set, files := store.Set{Name: "export", Inputs: e.Inputs}, x.files(ctx, folder.Path)
	if err := set.Check(folder.Path, files...); err != nil {
		return err
	}
	for _, scratch := range []**os.File{&x.start.file, &x.final.file, &x.path.file, &x.own.file, &x.outcomes} {
		if *scratch, err = folder.Scratch(); err != nil {
			return err
		}
		defer (*scratch).Close() //nolint:errcheck // nothing in it is kept
	}
	if _, err := interrupt.Await(ctx, func() (struct{}, error) { return struct{}{}, x.replay(ctx, done) }); err != nil {
		return folder.Failure(err)
	}
	return folder.Replace(ctx, set, files...)
}

// files returns what is to be written into dir once the replay is done.
func (x *exporter[T]) files(ctx context.Context, dir string) []store.File {
	claim := store.Unclaimed
	if holdsExport(dir) {
		claim = store.Unhashed
	}
	return []store.File{
		{Name: arraysName, Claim: claim, Write: func(w io.Writer) error { return x.writeArrays(ctx, w) }},
		{Name: outcomesName, Claim: claim, Write: func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(x.outcomes, 0, 2*MaxBytes))
			return err
		}},
	}
}

// replay runs a few units for each thread at a time, and then writes their rows in order.
func (x *exporter[T]) replay(ctx context.Context, done func(int)) error {
	if _, err := x.outcomes.Write(x.header()); err != nil {
		return err
	}
	const unitsPerThread = 8
	for wave := range x.Chosen.waves(x.Unit, unitsPerThread*x.Threads) {
		rows := make([][]byte, len(wave))
		workers, ctx := errgroup.WithContext(ctx)
		workers.SetLimit(x.Threads)
		for i, u := range wave {
			workers.Go(func() (err error) {
				rows[i], err = x.replayUnit(ctx, u)
				done(u.count)
				return err
			})
		}
		if err := workers.Wait(); err != nil {
			return err
		}
		if _, err := x.outcomes.Write(slices.Concat(rows...)); err != nil {
			return err
		}
	}
	return nil
}

// replayUnit spools a unit's weights, and returns its rows of the table.
func (x *exporter[T]) replayUnit(ctx context.Context, u unit) (rows []byte, err error) {
	starts, paths := make([]*slot[T], u.count), make([]*slot[T], u.count)
	for i := range u.count {
		starts[i], paths[i] = x.start.slot(u.place+i, x.Weights), x.path.slot(u.place+i, x.pathLength()*x.Weights)
	}
	replicas, err := x.Run(ctx, u.first, u.count, x.Every, func(replica, step int, weights []float64) {
		if step == 0 {
			starts[replica-u.first].add(weights)
		}
		if x.Every > 0 {
			paths[replica-u.first].add(weights)
		}
	})
	for i, r := range replicas {
		final := x.final.slot(u.place+i, x.Weights)
		final.add(r.Final)
		if err := cmp.Or(starts[i].close(), paths[i].close(), final.close()); err != nil {
			return nil, err
		}
		if r.Own != nil {
			own := x.own.slot(u.place+i, x.Weights)
			own.add(r.Own.Weights)
			if err := own.close(); err != nil {
				return nil, err
			}
		}
		rows = append(rows, row(u.first+i, r)...)
	}
	return rows, err
}
