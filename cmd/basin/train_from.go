package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/dataset"
)

// goOn loads the model that --from names, and completes the flags from it.
func (c *trainCommand) goOn(ctx context.Context, line *kong.Context) (savedModel, error) {
	model, err := loadModel(ctx, c.From)
	if err != nil {
		return model, err
	}
	isGiven := func(flag string) bool {
		return slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag })
	}
	if c.Settings, err = model.GoOn(c.Settings, isGiven); err == nil {
		c.Reading, err = readingLike(model.flags, c.Reading, filepath.Clean(c.Data) == filepath.Clean(model.Data))
	}
	if err != nil {
		return model, usageError{err}
	}
	return model, nil
}

// findHistory reads which rows the model has seen. If its folder has no record of them, it looks
// for them in data, in the model's own data file, and in the models of its earlier rounds.
func (m savedModel) findHistory(ctx context.Context, data *dataset.Data, threads int) error {
	if found, err := m.ReadHistory(); found || err != nil {
		return err
	}
	// Its paths start where it was trained, which was most likely here or just above its folder.
	starts := []string{".", filepath.Join(m.Dir, ".."), filepath.Join(m.Dir, "..", "..")}
	recallFrom := func(start string) bool {
		own := m.ownData(ctx, start)
		return own != nil && m.Recall(own, threads)
	}
	if !m.Recall(data, threads) && !slices.ContainsFunc(starts, recallFrom) || m.From == "" {
		return nil
	}
	for _, start := range starts {
		if earlier, err := loadModel(ctx, pathFrom(start, m.From)); err == nil && m.WentOnFrom(earlier.Model) {
			err = earlier.findHistory(ctx, data, threads)
			m.Inherit(earlier.Model)
			return err
		}
	}
	return nil
}

// ownData reads what is now at the path of the model's data file. It is nil if that fails, or is no plain file.
func (m savedModel) ownData(ctx context.Context, start string) *dataset.Data {
	own := dataFlags{Data: m.Data, Reading: m.flags}
	for _, path := range own.paths() {
		*path = pathFrom(start, *path)
		if info, err := os.Stat(dataset.Files(*path)[0]); err != nil || !info.Mode().IsRegular() {
			return nil
		}
	}
	data, err := dataset.LoadAs(ctx, own.Data, own.Reading, m.Encoding, m.Schema)
	if err != nil {
		return nil
	}
	return data
}

// readingLike lays the user's reading flags over a model's. Those that choose columns cannot change.
func readingLike(saved, given dataset.Flags, isSameFile bool) (dataset.Flags, error) {
	for _, pair := range [][2]dataset.Flags{
		{{Target: saved.Target}, {Target: given.Target}}, {{Ignore: saved.Ignore}, {Ignore: given.Ignore}},
		{{Categorical: saved.Categorical}, {Categorical: given.Categorical}}, {{Numeric: saved.Numeric}, {Numeric: given.Numeric}},
		{{AnyCase: saved.AnyCase}, {AnyCase: given.AnyCase}}, {{NotMissing: saved.NotMissing}, {NotMissing: given.NotMissing}},
		{{Gaps: saved.Gaps}, {Gaps: given.Gaps}},
	} {
		if args := pair[1].Args(); len(args) > 0 && !slices.Equal(args, pair[0].Args()) {
			return given, fmt.Errorf("%s does not go with --from, whose weights settle the columns: leave it out", args[0])
		}
	}
	f := saved
	if !isSameFile {
		if f.Labels != "" && given.Labels == "" {
			return given, errors.New("the model's targets had a file of their own, so other data needs --labels FILE")
		}
		f.DropLines, f.Decimal, f.Dates = nil, "", ""
	}
	if given.DropLines != nil {
		f.DropLines = given.DropLines
	}
	if !slices.Equal(f.Missing, given.Missing) {
		f.Missing = slices.Concat(f.Missing, given.Missing)
	}
	f.Labels, f.Decimal = cmp.Or(given.Labels, f.Labels), cmp.Or(given.Decimal, f.Decimal)
	f.Dates = cmp.Or(given.Dates, f.Dates)
	f.Header, f.Delimiter, f.Encoding = cmp.Or(given.Header, f.Header), cmp.Or(given.Delimiter, f.Delimiter), cmp.Or(given.Encoding, f.Encoding)
	return f, nil
}
