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
	if m == nil {
		return
	}
	stored := m.Points()
	extends := func(points []settings.Point) bool {
		return settings.Differences(stored, points[:min(len(stored), len(points))]) == nil
	}
	if extends(r.points) {
		return
	}
	if points, err := r.plan.InOrderOf(stored); err == nil && extends(points) {
		r.points = points
		r.notes = append(r.notes, "keeping the order that the cases' sweeps have in the stored run; for the file's order choose another --out, or pass --force")
	}
}
