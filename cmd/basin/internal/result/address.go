package result

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

// Address names a list of records. It does not depend on a point's place in its run.
type Address struct {
	Point PointID
	Job   string
}

// PointID is shared by exactly those points whose records can stand for each other.
type PointID [sha256.Size]byte

// ID returns the hash of the run's data and of one point's identity.
func (m Manifest) ID(p settings.Point) PointID {
	return sha256.Sum256(append([]byte(m.dataFingerprint()), mustJSON(p.Identity())...))
}

func (m Manifest) dataFingerprint() string {
	if m.Data == nil {
		return ""
	}
	return m.Data.Fingerprint + m.Data.More
}

func (m Manifest) population() string {
	if m.Data == nil {
		return "the teacher"
	}
	file := fmt.Sprintf("%s (target %s, fingerprint %.8s)", m.Data.File, m.Data.Target, m.Data.Fingerprint)
	if m.Data.More != "" {
		more := sha256.Sum256([]byte(m.Data.More))
		return fmt.Sprintf("%s with %s (%.4x)", file, cmp.Or(m.Data.Test, "several scalings"), more)
	}
	return file
}

func (m Manifest) scalings() string { return strings.Join(settings.Scalings(m.Points()), " and ") }

// extent is what a run measures, point by point in its own order.
type extent struct {
	points   []PointID
	replicas map[PointID]int64
}

func (m Manifest) extent() extent {
	e := extent{replicas: map[PointID]int64{}}
	for _, p := range m.Points() {
		id := m.ID(p)
		e.points = append(e.points, id)
		e.replicas[id] = max(e.replicas[id], number(p, "replicas")) // two cases may be the same point
	}
	return e
}

func (e extent) has(id PointID) bool {
	_, ok := e.replicas[id]
	return ok
}

// exceeds reports whether e has a point or a replica that the other lacks.
func (e extent) exceeds(other extent) bool {
	return slices.ContainsFunc(e.points, func(id PointID) bool { return e.replicas[id] > other.replicas[id] })
}

// difference says how two extents of one experiment differ. It is empty if they do not.
func (e extent) difference(here extent) string {
	for _, id := range e.points {
		if here.has(id) && e.replicas[id] != here.replicas[id] {
			return fmt.Sprintf("replicas is %d there and %d here", e.replicas[id], here.replicas[id])
		}
	}
	switch {
	case len(e.points) != len(here.points):
		return fmt.Sprintf("the sweep and cases make %d points there and %d here", len(e.points), len(here.points))
	case !slices.Equal(e.points, here.points):
		return "the points are in another order"
	}
	return ""
}

// KeepReplicas gives each point the replicas that it has in a stored run, where those are more.
func (m *Manifest) KeepReplicas(stored Manifest) {
	points, there, here := m.Points(), stored.extent().replicas, m.extent().replicas
	for _, p := range points {
		if id := m.ID(p); there[id] > here[id] {
			p.Values["replicas"] = mustJSON(there[id])
		}
	}
	m.SetPoints(points)
}

// Covers reports whether m has every point of another run.
func (m Manifest) Covers(other Manifest) bool { return differences(other, m) == nil }

// differences says why the run here lacks a point of the run there, or is nil if it lacks none.
func differences(there, here Manifest) []string {
	if there.dataFingerprint() != here.dataFingerprint() {
		reason := fmt.Sprintf("the data are %s there and %s here", there.population(), here.population())
		if a, b := there.scalings(), here.scalings(); there.Data != nil && here.Data != nil && a != b {
			return []string{fmt.Sprintf("scaling is %s there and %s here", a, b)}
		}
		if there.Data != nil && here.Data != nil && there.Data.Schema == nil {
			return []string{reason, migrate.NoFlags}
		}
		return []string{reason}
	}
	old, now := there.extent(), here.extent()
	lost := slices.IndexFunc(old.points, func(id PointID) bool { return !now.has(id) })
	if lost < 0 {
		return nil
	}
	// The nearest of the new points is most likely what the lost one has become.
	var nearest []string
	point := there.Points()[lost]
	for i, p := range here.Points() {
		if old.has(now.points[i]) {
			continue
		}
		if found := settings.Differences(point, p); nearest == nil || len(found) < len(nearest) {
			nearest = found
		}
	}
	if nearest == nil {
		return []string{fmt.Sprintf("the point %.80q is only there", point.Label())}
	}
	return nearest
}
