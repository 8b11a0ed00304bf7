package result

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Merge is all that some folders hold of one experiment: shards, perhaps of several splits, and whole runs.
type Merge struct {
	// Manifest describes the whole run, at the most replicas that any part was asked for.
	Manifest Manifest
	// Notes say what was left out.
	Notes []string

	parts   []part
	largest part
	records *Records
}

// part is a shard or a whole run. Of its manifest, it keeps only what may differ from the others'.
type part struct {
	folder   string
	shard    *Shard
	replicas []int64 // by point
}

func (p part) String() string {
	if p.shard == nil {
		return "the run in " + p.folder
	}
	return fmt.Sprintf("shard %v in %s", p.shard, p.folder)
}

// ways is the number of shards in the part's split, and 0 for a whole run.
func (p part) ways() int { return cmp.Or(p.shard, &Shard{}).Count }

// FindShards gathers the shards and whole runs under some results folders, by
// experiment, and checks that they were made from the same settings.
func FindShards(ctx context.Context, dirs []string) ([]*Merge, error) {
	var shards, wholes []string
	for _, dir := range dirs {
		moreShards, moreWholes, err := partsUnder(dir)
		if err != nil {
			return nil, err
		}
		shards, wholes = append(shards, moreShards...), append(wholes, moreWholes...)
	}
	var merges []*Merge
	for _, folder := range slices.Concat(shards, wholes) {
		m, err := ReadManifest(folder)
		if err != nil && slices.ContainsFunc(shards, func(shard string) bool { return filepath.Dir(shard) == folder }) {
			continue // the merge will repair it, if it is the destination
		} else if err != nil {
			return nil, fmt.Errorf("%w: run that shard again", err)
		}
		i := slices.IndexFunc(merges, func(merge *Merge) bool { return merge.Manifest.Name == m.Name })
		if i < 0 {
			i, merges = len(merges), append(merges, &Merge{Manifest: m})
		}
		if err := cmp.Or(merges[i].add(folder, m), ctx.Err()); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	return merges, nil
}

func partsUnder(dir string) (shards, wholes []string, err error) {
	if wholes, err = Runs(dir); err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		inner, _ := Runs(filepath.Join(dir, entry.Name())) // a plain file has none
		shards = append(shards, inner...)
	}
	if err == nil && len(shards)+len(wholes) == 0 {
		err = fmt.Errorf("%s holds no shards: name the folders that were given to --out", dir)
	}
	return shards, wholes, err
}

func (m *Merge) add(folder string, manifest Manifest) error {
	p := part{folder: folder, shard: manifest.Shard}
	for _, point := range manifest.Points() {
		p.replicas = append(p.replicas, number(point, "replicas"))
	}
	if reasons := differences(m.Manifest.asFarAs(manifest), manifest.asFarAs(m.Manifest)); reasons != nil {
		if first := m.parts[0]; p.shard != nil || first.shard == nil {
			return mismatch(first, p, strings.Join(reasons, "; "))
		}
		// Shards are how a run is replaced by one of other settings.
		m.Notes = append(m.Notes, fmt.Sprintf("leaving out %v, which does not match the shards (there): %s", p, strings.Join(reasons, "; ")))
		return nil
	}
	switch more, fewer := exceeds(p.replicas, m.largest.replicas), exceeds(m.largest.replicas, p.replicas); {
	case more && fewer:
		return replicasMismatch(m.largest, p)
	case more || m.parts == nil:
		m.largest, m.Manifest = p, manifest
		m.Manifest.Shard, m.Manifest.Files = nil, nil
	}
	if slices.Equal(p.replicas, m.largest.replicas) {
		p.replicas = m.largest.replicas // one copy serves any number of shards
	}
	m.parts = append(m.parts, p)
	return nil
}

// exceeds reports whether a is larger than b anywhere, or has points that b lacks.
func exceeds(a, b []int64) bool {
	for i := range min(len(a), len(b)) {
		if a[i] > b[i] {
			return true
		}
	}
	return len(a) > len(b)
}

func mismatch(there, here part, reason string) error {
	return fmt.Errorf("%v does not match %v (there): %s. Run the wrong one again, or remove its folder", here, there, reason)
}

func replicasMismatch(there, here part) error {
	if len(there.replicas) != len(here.replicas) {
		return mismatch(there, here, fmt.Sprintf("the sweep and cases make %d points there and %d here", len(there.replicas), len(here.replicas)))
	}
	for i, replicas := range there.replicas {
		if replicas != here.replicas[i] {
			return mismatch(there, here, fmt.Sprintf("replicas is %d there and %d here", replicas, here.replicas[i]))
		}
	}
	return nil
}

// Verify checks that the largest run has all its shards in some split, and
// sound records of all its jobs. Any part may supply a record.
func (m *Merge) Verify(ctx context.Context, jobs []Job) error {
	m.records = newRecords(m.Manifest.fingerprints())
	splits := map[int][]part{}
	for _, p := range m.parts {
		if err := m.records.addFolder(ctx, p.folder); err != nil {
			return err
		}
		splits[p.ways()] = append(splits[p.ways()], p)
	}
	if err := m.records.sort(ctx); err != nil {
		return err
	}
	var faults []error
	for _, ways := range slices.Backward(slices.Sorted(maps.Keys(splits))) {
		if !slices.ContainsFunc(splits[ways], func(p part) bool { return slices.Equal(p.replicas, m.largest.replicas) }) {
			continue // the run has been extended since
		}
		fault := checkShards(splits[ways])
		if fault == nil {
			fault = m.checkRecords(splits[ways], jobs)
		}
		if fault == nil {
			return nil
		}
		faults = append(faults, fault)
	}
	delete(splits, 0)
	if ways := slices.Sorted(maps.Keys(splits)); len(ways) > 1 && len(faults) > 1 {
		return fmt.Errorf("%s: the run is split %d ways there and %d here, and neither split is whole. Finish either: %w; or %w",
			m.Manifest.Name, ways[len(ways)-1], ways[len(ways)-2], faults[0], faults[1])
	}
	return fmt.Errorf("%s: %w", m.Manifest.Name, faults[0])
}

// checkShards checks that one split has each of its shards once.
func checkShards(split []part) error {
	if split[0].shard == nil {
		return nil
	}
	folderOf := make([]string, split[0].ways())
	for _, p := range split {
		if err := replicasMismatch(split[0], p); err != nil {
			return err
		}
		if earlier := folderOf[p.shard.Index]; earlier != "" {
			return fmt.Errorf("shard %v is repeated, in %s and %s: leave one out", p.shard, earlier, p.folder)
		}
		folderOf[p.shard.Index] = p.folder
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
		return errors.New("missing shard " + strings.Join(missing, ", "))
	}
	return nil
}

// checkRecords names the part of a split that owes the first missing record.
func (m *Merge) checkRecords(split []part, jobs []Job) error {
	for gap := range m.records.missing(jobs, nil) {
		p := split[slices.IndexFunc(split, func(p part) bool {
			if p.shard == nil {
				return slices.Equal(p.replicas, m.largest.replicas)
			}
			return p.shard.owns(gap, jobs[gap.job].Unit)
		})]
		cause := "is unfinished"
		if i := slices.IndexFunc(m.records.Damaged, func(path string) bool { return filepath.Dir(filepath.Dir(path)) == p.folder }); i >= 0 {
			cause = "has the damaged file " + filepath.Base(m.records.Damaged[i])
		}
		left, total := m.records.Progress(jobs, p.shard)
		return fmt.Errorf("%v %s (%d of %d records are missing): run it again", p, cause, left.Records, total.Records)
	}
	return nil
}

// Import copies the records of verified shards into the folder.
func (f *Folder) Import(ctx context.Context, m *Merge, jobs []Job) error {
	if f.Records.Outdated(jobs, nil) > m.records.Outdated(jobs, nil) {
		f.Records.dropOutdated(jobs)
	}
	return f.copyFrom(ctx, m.records, jobs)
}
