// Package result keeps an experiment's records in a folder, so that a run can
// stop, resume, be split into shards and be joined again without changing a
// byte of its tables. It knows nothing of what the records mean.
package result

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// Format is the version of the run folder: of run.json, the record files and the records in them.
const Format = 2

const (
	manifestName = "run.json"
	shardName    = "shard-%d-of-%d"
)

// Manifest is run.json: what a folder's results were made from.
type Manifest struct {
	Format   int              `json:"format"`
	Version  string           `json:"version"`
	Name     string           `json:"name"`
	Command  string           `json:"command"`
	Seed     int64            `json:"seed"`
	Quick    bool             `json:"quick,omitempty"`
	Data     *Data            `json:"data"`
	Shard    *Shard           `json:"shard"`
	Settings settings.Values  `json:"settings"` // what all points share
	Varied   []settings.Point `json:"points"`   // the rest, point by point
	Files    []string         `json:"files"`    // the tables and figures that basin wrote beside it
	Checksum string           `json:"checksum"`
}

// Data identifies a user's population.
type Data struct {
	File        string `json:"file"`
	Target      string `json:"target"`
	Rows        int    `json:"rows"`
	Inputs      int    `json:"inputs"` // with the constant, which scaling = "none" leaves out
	Fingerprint string `json:"fingerprint"`
	// Classes is their number, if any point takes the target for classes. OnlyClasses says that it cannot be a number.
	Classes     int  `json:"classes,omitempty"`
	OnlyClasses bool `json:"only_classes,omitempty"`

	// Test is the population, if the replicas train on all of File.
	Test       string `json:"test,omitempty"`
	TestLabels string `json:"test_labels,omitempty"`
	// More joins the fingerprints of the test file, and of both files in any further scaling.
	More string `json:"more_fingerprints,omitempty"`

	// Flags are the reading flags that the user gave, and Added those that package migrate found to be needed too.
	Flags []string `json:"flags,omitempty"`
	Added []string `json:"added_flags,omitempty"`
	// Schema is a dataset.PopulationSchema. Records that have only been merged since format 1 have none.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Shard is share Index of Count, from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MaxShards is the most shards into which a run can be split.
const MaxShards = 100_000

// Valid reports whether there can be such a shard.
func (s Shard) Valid() bool { return 0 <= s.Index && s.Index < s.Count && s.Count <= MaxShards }

// SetPoints records the experiment's points.
func (m *Manifest) SetPoints(points []settings.Point) {
	m.Settings, m.Varied = maps.Clone(points[0].Values), nil
	for _, p := range points {
		maps.DeleteFunc(m.Settings, func(name string, v settings.Value) bool {
			return string(p.Values[name]) != string(v)
		})
	}
	for _, p := range points {
		p.Values = maps.Clone(p.Values)
		maps.DeleteFunc(p.Values, func(name string, _ settings.Value) bool { return m.Settings[name] != nil })
		m.Varied = append(m.Varied, p)
	}
	m.Seed = number(points[0], "seed")
}

// Points returns the experiment's points, each with all its settings.
func (m Manifest) Points() []settings.Point {
	points, shared := slices.Clone(m.Varied), compact(m.Settings)
	for i, p := range points {
		points[i].Values = maps.Clone(shared)
		maps.Copy(points[i].Values, compact(p.Values))
	}
	return points
}

// compact returns values without the file's indentation.
func compact(values settings.Values) settings.Values {
	compacted := settings.Values{}
	for name, v := range values {
		compacted[name] = mustJSON(v)
	}
	return compacted
}

func number(p settings.Point, name string) (n int64) {
	_ = json.Unmarshal(p.Values[name], &n) // a value that is absent or wrong is reported with the rest of the settings
	return n
}

// Path returns the manifest's folder under the results folder dir.
func (m Manifest) Path(dir string) string {
	if m.Shard == nil {
		return filepath.Join(dir, m.Name)
	}
	return filepath.Join(dir, m.Name, fmt.Sprintf(shardName, m.Shard.Index, m.Shard.Count))
}

func (m Manifest) checksum() string {
	m.Checksum = ""
	return fmt.Sprintf("%x", sha256.Sum256(mustJSON(m)))
}

// file returns the manifest as run.json, to replace one with the given claim.
func (m Manifest) file(old store.Claim) store.File {
	m.Format = Format
	m.Checksum = m.checksum()
	text, _ := json.MarshalIndent(m, "", "  ") // checksum has just encoded it
	return store.File{Name: manifestName, Claim: old, Write: store.Bytes(append(text, '\n'))}
}

var errDamaged = errors.New("damaged or cut short")

func newerFormat(path string, format int) error {
	return fmt.Errorf("%s has format %d, and this basin reads up to %d: use a newer basin or another --out",
		path, format, Format)
}

// ReadManifest reads a folder's run.json.
func ReadManifest(folder string) (Manifest, error) {
	path := filepath.Join(folder, manifestName)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Manifest{}, store.NotOurs(path)
	}
	text, err := store.ReadFile(folder, manifestName)
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	err = json.Unmarshal(text, &m) // a newer format may not fit, but its number is still read
	switch {
	case m.Format > Format:
		return Manifest{}, newerFormat(path, m.Format)
	case err != nil || m.Checksum != m.checksum() || !m.wellFormed():
		return Manifest{}, fmt.Errorf("%s is %w", path, errDamaged)
	}
	return m, nil
}

// wellFormed keeps a manifest from reaching outside its folder, or describing no run.
func (m Manifest) wellFormed() bool {
	for _, name := range append([]string{m.Name}, m.Files...) {
		if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
			return false
		}
	}
	return len(m.Varied) > 0 && (m.Shard == nil || m.Shard.Valid())
}

func mustJSON[T any](v T) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("result: encoding checked values: %v", err))
	}
	return text
}
