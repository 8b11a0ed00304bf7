package result

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Reuse copies in the records that the folder lacks and that the same experiment has beside it:
// in its whole run, or in other shards. A whole run also takes those of other experiments with the same points.
// The run is to go on, so outdated records count as lacking.
func (f *Folder) Reuse(ctx context.Context, jobs []Job) error {
	f.Records.dropOutdated()
	if left, _ := f.Records.Progress(jobs, f.manifest.Shard); left.Records == 0 {
		return nil
	}
	own := f.manifest.Shard
	if f.isRearranged {
		own = nil // its own split has dealt the work anew
	}
	folders := otherSplits(f.root, own)
	if f.manifest.Shard != nil {
		folders = append(folders, f.root)
	} else {
		folders = append(folders, f.sharingPoints()...)
	}
	found := newRecords(f.manifest)
	for _, folder := range folders {
		_ = found.addFolder(ctx, folder) // what cannot be read is computed
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := found.sort(ctx); err != nil {
		return err
	}
	found.dropOutdated()
	return f.copyFrom(ctx, found, jobs)
}

// sharingPoints lists the runs beside this one that have some of its points.
func (f *Folder) sharingPoints() []string {
	runs, _ := Runs(filepath.Dir(f.root)) // a folder that cannot be read has none
	return slices.DeleteFunc(runs, func(folder string) bool {
		m, err := ReadManifest(folder)
		return err != nil || folder == f.root || !slices.ContainsFunc(m.extent().points, f.Records.extent.has)
	})
}

// Stored returns the manifest that dir has of the experiment m: in m's own folder, in that of the
// whole run, or else in any shard's. It has no points if there is none.
func Stored(dir string, m Manifest) Manifest {
	root := filepath.Join(dir, m.Name)
	for _, folder := range append([]string{m.Path(dir), root}, otherSplits(root, nil)...) {
		if stored, err := ReadManifest(folder); err == nil {
			return stored
		}
	}
	return Manifest{}
}

// OtherSplit returns a folder under dir in which the shard m's experiment is split another number of ways,
// if there is one.
func OtherSplit(dir string, m Manifest) (folder string, found bool) {
	for _, folder := range otherSplits(filepath.Join(dir, m.Name), m.Shard) {
		if holdsRun(folder) {
			return folder, true
		}
	}
	return "", false
}

// otherSplits lists the shard folders in an experiment's folder, but for those of one shard's own split.
func otherSplits(root string, own *Shard) (folders []string) {
	entries, _ := os.ReadDir(root) // a folder that cannot be read has none
	for _, entry := range entries {
		var s Shard
		if _, err := fmt.Sscanf(entry.Name(), shardName, &s.Index, &s.Count); err == nil &&
			(own == nil || s.Count != own.Count) {
			folders = append(folders, filepath.Join(root, entry.Name()))
		}
	}
	return folders
}

// copyFrom saves the chunks of source that fill the folder's gaps, so that the folder stands alone.
func (f *Folder) copyFrom(ctx context.Context, source *Records, jobs []Job) error {
	if len(source.chunks) == 0 {
		return nil
	}
	var pending []chunk
	size := 0
	for _, j := range jobs {
		address, ahead := source.chunksOf(j.Address)
		copied := 0
		for gap := range f.Records.missing(j, f.manifest.Shard) {
			for ; len(ahead) > 0 && ahead[0].first < gap.end(); ahead = ahead[1:] {
				c := ahead[0]
				if c.end() <= max(gap.first, copied) {
					continue
				}
				payload, err := c.read()
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				pending = append(pending, chunk{Address: address, span: c.span, payload: payload})
				copied, size = c.end(), size+len(payload)
			}
			if size >= segmentSize {
				if err := f.save(pending); err != nil {
					return err
				}
				pending, size = nil, 0
			}
		}
	}
	return cmp.Or(f.save(pending), f.Records.sort(ctx))
}
