package main

import (
	"os"
	"path/filepath"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

// storedRun returns the manifest of an experiment, or of a shard of it, in a results folder. It is nil if there is none.
func storedRun(dir, name string) *result.Manifest {
	folders := []string{""}
	entries, _ := os.ReadDir(filepath.Join(dir, name)) // a folder that cannot be read is reported when it is opened
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	for _, folder := range folders {
		if m, err := result.ReadManifest(filepath.Join(dir, name, folder)); err == nil {
			return &m
		}
	}
	return nil
}

// storedFingerprint is that of the data of an experiment that --out holds and is to keep.
func (c *runCommand) storedFingerprint(name string) string {
	if c.Out == "" || c.Force {
		return ""
	}
	if m := storedRun(c.Out, name); m != nil && m.Data != nil {
		return m.Data.Fingerprint
	}
	return ""
}

// isUsersOwn reports whether a stored run was made from a TOML file.
func isUsersOwn(m *result.Manifest) bool {
	if m == nil {
		return false
	}
	words := splitCommandLine(m.Command) // basin run SOURCE ...
	return len(words) > 2 && isFile(words[2])
}

// followStoredOrder orders each case's sweeps as a stored run has them, if only that lets its
// records serve. The first release gave every case the order of the last that sweeps the same keys.
func (r *request) followStoredOrder(m *result.Manifest) {
	if m == nil || extends(r.points, m) {
		return
	}
	if points, err := r.plan.InOrderOf(m.Points()); err == nil && extends(points, m) {
		r.points = points
		r.notes = append(r.notes, "keeping the order that the cases' sweeps have in the stored run; for the file's order choose another --out, or pass --force")
	}
}

// extends reports whether the points begin with those of a stored run.
func extends(points []settings.Point, m *result.Manifest) bool {
	stored := m.Points()
	return settings.Differences(stored, points[:min(len(stored), len(points))]) == nil
}

// countRows counts a table's rows wherever that is less work. A stored run that was made on
// copies of them goes on in that way, and so keeps its bits. It returns the flags that say so.
func (r *request) countRows(rows int, stored *result.Manifest) (flags string, err error) {
	r.plan.Rows = rows
	counted, err := r.plan.Points()
	if err != nil {
		return "", err
	}
	if stored == nil || extends(counted, stored) || !extends(r.points, stored) {
		r.points = counted
		return "", nil
	}
	r.notes = append(r.notes, "going on with count_rows = false, as the stored run was made; for faster steps choose another --out, or pass --force")
	return " --set count_rows=false", nil
}
