package result

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Merge is the shards of one run.
type Merge struct {
	// Manifest describes the whole run.
	Manifest Manifest

	parts []part
	files []string
}

type part struct {
	folder   string
	manifest Manifest
}

// shard counts a whole run as its own only shard.
func (p part) shard() Shard { return *cmp.Or(p.manifest.Shard, &Shard{Count: 1}) }

// FindShards gathers the shards under some results folders, by experiment, and
// checks that each experiment has every shard once, made from the same settings.
func FindShards(dirs []string) ([]*Merge, error) {
	var merges []*Merge
	for _, dir := range dirs {
		folders, err := partsUnder(dir)
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			m, err := ReadManifest(folder)
			if err != nil {
				return nil, fmt.Errorf("%w: run that shard again", err)
			}
			i := slices.IndexFunc(merges, func(merge *Merge) bool { return merge.Manifest.Name == m.Name })
			if i < 0 {
				i, merges = len(merges), append(merges, &Merge{Manifest: m})
				merges[i].Manifest.Shard, merges[i].Manifest.Files = nil, nil
			}
			merges[i].parts = append(merges[i].parts, part{folder, m})
		}
	}
	for _, merge := range merges {
		if err := merge.checkParts(); err != nil {
			return nil, fmt.Errorf("%s: %w", merge.Manifest.Name, err)
		}
	}
	return merges, nil
}

// partsUnder lists the shards in a results folder, and the whole runs that have no shards there.
func partsUnder(dir string) ([]string, error) {
	whole, err := Runs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		shards, _ := Runs(folder) // a plain file has none
		if len(shards) == 0 && slices.Contains(whole, folder) {
			shards = []string{folder}
		}
		folders = append(folders, shards...)
	}
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s holds no shards: name the folders that were given to --out", dir)
	}
	return folders, nil
}

func (m *Merge) checkParts() error {
	first := m.parts[0]
	folderOf := make([]string, first.shard().Count)
	for _, p := range m.parts {
		if reasons := mismatches(first, p); reasons != nil {
			return fmt.Errorf("shard %v in %s does not match shard %v in %s (there): %s",
				p.shard(), p.folder, first.shard(), first.folder, strings.Join(reasons, "; "))
		}
		if earlier := folderOf[p.shard().Index]; earlier != "" {
			return fmt.Errorf("shard %v is repeated, in %s and %s", p.shard(), earlier, p.folder)
		}
		folderOf[p.shard().Index] = p.folder
	}
	var missing []string
	for index, folder := range folderOf {
		if folder == "" {
			missing = append(missing, Shard{index, len(folderOf)}.String())
		}
	}
	const listed = 20
	if len(missing) > listed {
		missing = append(missing[:listed], "and "+strconv.Itoa(len(missing)-listed)+" more")
	}
	if missing != nil {
		return fmt.Errorf("missing shard %s", strings.Join(missing, ", "))
	}
	return nil
}

func mismatches(there, here part) []string {
	if a, b := there.shard().Count, here.shard().Count; a != b {
		return []string{fmt.Sprintf("the run is split %d ways there and %d here", a, b)}
	}
	if reasons := differences(there.manifest, here.manifest); reasons != nil {
		return reasons
	}
	return compareReplicas(there.manifest, here.manifest, func(a, b int64) bool { return a != b })
}

// Verify checks that every shard holds sound records of all its share of the jobs.
func (m *Merge) Verify(ctx context.Context, jobs []Job) error {
	for _, p := range m.parts {
		records, err := ReadRecords(ctx, p.folder, p.manifest)
		if err != nil {
			return err
		}
		if left, total := records.Progress(jobs, p.manifest.Shard); left.Records > 0 {
			cause := "is unfinished"
			if len(records.Damaged) > 0 {
				cause = "has the damaged file " + filepath.Base(records.Damaged[0])
			}
			return fmt.Errorf("%s: shard %v in %s %s (%d of %d records are missing): run that shard again",
				m.Manifest.Name, p.shard(), p.folder, cause, left.Records, total.Records)
		}
		m.files = append(m.files, records.files...)
	}
	return nil
}

// Import copies the records of verified shards into the folder.
func (f *Folder) Import(ctx context.Context, m *Merge) error {
	defer f.Records.sort()
	for _, path := range m.files {
		data, err := os.ReadFile(path)
		if err == nil {
			err = f.saveSegment(filepath.Base(path), data)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
