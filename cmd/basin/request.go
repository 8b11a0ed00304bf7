package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

// dataFlags choose a data file as the population.
type dataFlags struct {
	Data    string        `placeholder:"FILE" group:"Data" help:"Draw the examples from this file's rows, and not from the built-in teacher network."`
	Reading dataset.Flags `embed:"" group:"Data"`
}

func (f dataFlags) check() error {
	if f.Data != "" {
		return f.Reading.Check()
	}
	if args := f.Reading.Args(); len(args) > 0 {
		return fmt.Errorf("%s needs --data", args[0])
	}
	return nil
}

func (f dataFlags) args() []string {
	if f.Data == "" {
		return nil
	}
	return append([]string{"--data", f.Data}, f.Reading.Args()...)
}

// paths returns the flags that name files.
func (f *dataFlags) paths() []*string {
	if f.Reading.Labels == "" {
		return []*string{&f.Data}
	}
	return []*string{&f.Data, &f.Reading.Labels}
}

// files returns the files that the flags read.
func (f dataFlags) files() []string { return dataset.Files(f.Data, f.Reading.Labels) }

// request is one experiment that the user named, with the data that it is to use.
type request struct {
	name   string
	plan   *settings.Plan
	points []settings.Point // once the settings are final
	data   dataFlags
	notes  []string
}

// newRequest reads a built-in experiment or a TOML file. Data from the command line displace the file's.
func newRequest(source string, data dataFlags) (*request, error) {
	r := &request{name: source, data: data}
	var err error
	if isFile(source) {
		r.name = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
		r.plan, err = readPlan(source)
	} else if r.plan, err = experiment.Builtin(source); err != nil {
		if _, absent := os.Stat(source + ".toml"); absent == nil {
			err = fmt.Errorf("unknown experiment %q; did you mean the file %s.toml?", source, source)
		} else if strings.Contains(source, "=") {
			err = fmt.Errorf("unknown experiment %q; to change a setting, give --set %s", source, source)
		}
		err = usageError{err}
	}
	if err != nil {
		return nil, err
	}
	if r.name == "" || r.name[0] == '.' || strings.EqualFold(r.name, reportName) || output.Printable(r.name) != r.name {
		return nil, usagef("%s: %q cannot name a folder of results: rename the file", source, r.name)
	}
	if err := r.chooseData(filepath.Dir(source)); err != nil {
		return nil, usagef("%s: %w", source, err)
	}
	return r, nil
}

func isFile(source string) bool {
	return strings.EqualFold(filepath.Ext(source), ".toml") || filepath.Base(source) != source
}

func readPlan(path string) (*settings.Plan, error) {
	const largest = 32 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, largest+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if len(text) > largest {
		return nil, usagef("%s is larger than the limit of %d MiB for settings", path, largest>>20)
	}
	plan, err := settings.Parse(string(text))
	if err != nil {
		return nil, usagef("%s: %w", path, err)
	}
	return plan, nil
}

// chooseData settles the population. A path in a TOML file is relative to that file's folder.
func (r *request) chooseData(folder string) error {
	if named := r.plan.Data; r.data.Data == "" && named.File != "" {
		if err := parseReading(&r.data.Reading, named.Flags); err != nil {
			return fmt.Errorf("[data] flags: %w", err)
		}
		r.data.Data = named.File
		for _, path := range r.data.paths() {
			*path = pathFrom(folder, *path)
		}
	}
	if r.data.Data == "" {
		return nil
	}
	dropped, err := r.plan.UseData(settings.DataFile{File: r.data.Data, Flags: r.data.Reading.Args()})
	for _, name := range dropped {
		r.notes = append(r.notes, fmt.Sprintf("leaving out the case %q, which is about a teacher", name))
	}
	return err
}

// pathFrom returns where a path leads from a folder.
func pathFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// set applies the --set flags, and lays out the points.
func (r *request) set(assignments []string) error {
	notes, err := r.plan.Apply(assignments)
	if err == nil {
		r.points, err = r.plan.Points()
	}
	if err != nil && len(notes) > 0 { // what one assignment changed may be why another is refused
		err = fmt.Errorf("%w (%s)", err, strings.Join(notes, "; "))
	}
	if err != nil {
		return usagef("%s: %w", r.name, err)
	}
	r.notes = append(r.notes, notes...)
	return nil
}

// adopt suits the points to the population's target, says what they take it for, and describes the data for run.json.
func (r *request) adopt(p population) (*result.Data, error) {
	schema, err := json.Marshal(p.Schema)
	if err != nil {
		return nil, err
	}
	d := &result.Data{
		File: output.Printable(r.data.Data), Target: output.Printable(p.Target), Rows: p.Rows, Inputs: p.Inputs,
		Fingerprint: p.Fingerprint, OnlyClasses: p.Y == nil, Flags: r.data.Reading.Args(),
		Added: p.added, Schema: schema,
	}
	if d.OnlyClasses {
		r.plan.UseClasses()
	}
	if err := r.set(nil); err != nil {
		return nil, err
	}
	takesClasses := func(point settings.Point) bool {
		return settings.Text(point.Values["loss"]) == settings.CrossEntropy
	}
	took := fmt.Sprintf("took the target %.60q for ", p.Target)
	if d.OnlyClasses || slices.ContainsFunc(r.points, takesClasses) {
		d.Classes = len(p.Classes)
		r.notes = append(r.notes, took+fmt.Sprintf("%d classes, with an output for each", d.Classes))
	} else if p.LikeClasses != "" {
		r.notes = append(r.notes, took+fmt.Sprintf(
			"a quantity, though %s; --set loss=cross-entropy takes it for %d classes", p.LikeClasses, len(p.Classes)))
	}
	return d, nil
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine quotes basin's arguments for a POSIX shell.
func commandLine(args ...[]string) string {
	words := []string{"basin"}
	for _, arg := range slices.Concat(args...) {
		if !plainWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
