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
	"strconv"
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

	Test       string `placeholder:"FILE" group:"Data" help:"For kind curves: train on every row of the data, and measure risk and accuracy on this file."`
	TestLabels string `placeholder:"FILE" group:"Data" help:"The test file's targets, if they are in a file of their own."`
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

func (f dataFlags) checkTest() error {
	switch {
	case f.Test != "" && f.Data == "":
		return errors.New("--test needs --data")
	case f.Test == "" && f.TestLabels != "":
		return errors.New("--test-labels needs --test")
	case f.Test != "" && (f.Reading.Labels == "") != (f.TestLabels == ""):
		return errors.New("with --test, --labels and --test-labels go together")
	}
	return nil
}

func (f dataFlags) args() (args []string) {
	if f.Data != "" {
		args = append([]string{"--data", f.Data}, f.Reading.Args()...)
	}
	if f.Test != "" {
		args = append(args, "--test", f.Test)
	}
	if f.TestLabels != "" {
		args = append(args, "--test-labels", f.TestLabels)
	}
	return args
}

func (f dataFlags) inPlan() settings.DataFile {
	return settings.DataFile{File: f.Data, Flags: f.Reading.Args(), Test: f.Test, TestLabels: f.TestLabels}
}

// paths returns the flags that name files.
func (f *dataFlags) paths() []*string {
	all := []*string{&f.Data, &f.Reading.Labels, &f.Test, &f.TestLabels}
	return slices.DeleteFunc(all, func(path *string) bool { return *path == "" })
}

// testedAs returns the flags with another's test file, if that has one.
func (f dataFlags) testedAs(other dataFlags) dataFlags {
	if other.Test != "" {
		f.Test, f.TestLabels = other.Test, other.TestLabels
	}
	return f
}

// files returns the files that the flags read.
func (f dataFlags) files() []string {
	return dataset.Files(f.Data, f.Reading.Labels, f.Test, f.TestLabels)
}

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
		own := dataFlags{Data: named.File, Test: named.Test, TestLabels: named.TestLabels}
		if err := parseReading(&own.Reading, named.Flags); err != nil {
			return fmt.Errorf("[data] flags: %w", err)
		}
		for _, path := range own.paths() {
			*path = pathFrom(folder, *path)
		}
		r.data = own.testedAs(r.data)
	}
	if err := r.data.checkTest(); err != nil || r.data.Data == "" {
		return err
	}
	dropped, err := r.plan.UseData(r.data.inPlan())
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
		Test: output.Printable(r.data.Test), TestLabels: output.Printable(r.data.TestLabels), More: p.more,
	}
	if p.isScaled(dataset.Unscaled) {
		d.Inputs++
	}
	if d.OnlyClasses {
		r.plan.UseClasses()
	}
	if err := r.set(nil); err != nil {
		return nil, err
	}
	has := func(key, word string) bool {
		return slices.ContainsFunc(r.points, func(point settings.Point) bool {
			return strings.Contains(string(point.Values[key]), strconv.Quote(word))
		})
	}
	const manyClasses = 20
	took := fmt.Sprintf("took the target %.60q for ", p.Target)
	switch {
	case has("loss", settings.Hinge) && len(p.Classes) == 2:
		d.Classes = 2
		r.notes = append(r.notes, took+fmt.Sprintf("2 classes, of which %.60q is the hinge's y = 1", p.Classes[1]))
	case d.OnlyClasses || has("loss", settings.CrossEntropy) || has("loss", settings.Hinge):
		if p.NoClasses != nil {
			return nil, fmt.Errorf("the loss needs classes: %w", p.NoClasses)
		}
		if !d.OnlyClasses && len(p.Classes) > max(p.Rows/2, manyClasses) {
			return nil, fmt.Errorf("the target %.60q has %d different numbers in %d rows, which is no set of "+
				"classes: use the bounded or the squared loss", p.Target, len(p.Classes), p.Rows)
		}
		d.Classes = len(p.Classes)
		r.notes = append(r.notes, took+fmt.Sprintf("%d classes, with an output for each", d.Classes))
	case has("measure", "accuracy") && len(p.Classes) == 2:
		d.Classes = 2
	case p.LikeClasses != "":
		r.notes = append(r.notes, took+fmt.Sprintf(
			"a quantity, though %s; --set loss=cross-entropy takes it for %d classes", p.LikeClasses, len(p.Classes)))
	}
	for _, t := range p.tables {
		if d.Classes > 0 && t.Test != nil && t.Test.Class == nil {
			return nil, fmt.Errorf("%s has a value of the target %.60q that is no class of %s", d.Test, p.Target, d.File)
		}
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
