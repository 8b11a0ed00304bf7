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
	folder string
	shard  *Shard
	extent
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
	p := part{folder, manifest.Shard, manifest.extent()}
	if reasons := differences(m.Manifest, manifest); reasons != nil && !m.Manifest.Covers(manifest) {
		reason := strings.Join(reasons, "; ")
		if first := m.parts[0]; p.shard != nil || first.shard == nil {
			return mismatch(first, p, reason)
		}
		// Shards are how a run is replaced by one of other settings.
		m.Notes = append(m.Notes, fmt.Sprintf("leaving out %v, which does not match the shards (there): %s", p, reason))
		return nil
	}
	more, fewer, isAlike := p.exceeds(m.largest.extent), m.largest.exceeds(p.extent), m.isLargest(p)
	switch {
	case more && fewer:
		return mismatch(m.largest, p, m.largest.difference(p.extent))
	case more, !fewer && len(p.points) > len(m.largest.points), isAlike && manifest.Format > m.Manifest.Format:
		m.largest, m.Manifest = p, manifest
		m.Manifest.Shard, m.Manifest.Files = nil, nil
	case isAlike:
		p.extent = m.largest.extent // one copy serves any number of shards
	}
	m.parts = append(m.parts, p)
	return nil
}

func (m *Merge) isLargest(p part) bool { return p.difference(m.largest.extent) == "" }

func mismatch(there, here part, reason string) error {
	return fmt.Errorf("%v does not match %v (there): %s. Run the wrong one again, or remove its folder",
		here, there, reason)
}

// Verify checks that the largest run has all its shards in some split, and
// sound records of all its jobs. Any part may supply a record.
func (m *Merge) Verify(ctx context.Context, jobs []Job) error {
	m.records = newRecords(m.Manifest)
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
		if !slices.ContainsFunc(splits[ways], m.isLargest) {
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
		if reason := split[0].difference(p.extent); reason != "" {
			return mismatch(split[0], p, reason)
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
	for _, j := range jobs {
		for gap := range m.records.missing(j, nil) {
			owes := func(p part) bool { return m.isLargest(p) && (p.shard == nil || p.shard.owns(j, gap.first)) }
			return m.unfinished(split[slices.IndexFunc(split, owes)], jobs)
		}
	}
	return nil
}

func (m *Merge) unfinished(p part, jobs []Job) error {
	cause := "is unfinished"
	isItsOwn := func(path string) bool { return filepath.Dir(filepath.Dir(path)) == p.folder }
	if i := slices.IndexFunc(m.records.Damaged, isItsOwn); i >= 0 {
		cause = "has the damaged file " + filepath.Base(m.records.Damaged[i])
	}
	left, total := m.records.Progress(jobs, p.shard)
	return fmt.Errorf("%v %s (%d of %d records are missing): run it again", p, cause, left.Records, total.Records)
}

// Import copies the records of verified shards into the folder.
func (f *Folder) Import(ctx context.Context, m *Merge, jobs []Job) error {
	if f.Records.Outdated(jobs, nil) > m.records.Outdated(jobs, nil) {
		f.Records.dropOutdated()
	}
	return f.copyFrom(ctx, m.records, jobs)
}
