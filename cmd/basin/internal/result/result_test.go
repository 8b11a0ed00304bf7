package result

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// counting returns a job whose record i is the byte i, and which counts how often each is computed.
func counting(a Address, count, unit int, computed []int) Job {
	return Job{Address: a, Count: count, Unit: unit, Run: func(_ context.Context, _ []string, first, count int) ([][]byte, error) {
		var payload []byte
		for i := first; i < first+count; i++ {
			payload = append(payload, byte(i))
			computed[i]++
		}
		return [][]byte{payload}, nil
	}}
}

func TestEachRecordIsComputedOnceHoweverTheWorkIsCut(t *testing.T) {
	var m Manifest
	m.Name = "run"
	m.SetPoints([]settings.Point{{Values: settings.Values{}}})
	address := Address{m.ID(m.Points()[0]), "job"}
	rapid.Check(t, func(rt *rapid.T) {
		const count = 60
		folder, err := Open(t.Context(), t.TempDir(), m, false)
		if err != nil {
			rt.Fatal(err)
		}
		defer folder.Close()
		computed := make([]int, count)
		fill := func(count int, shard *Shard) {
			folder.manifest.Shard = shard
			job := counting(address, count, rapid.IntRange(1, 17).Draw(rt, "unit"), computed)
			if err := folder.Fill(t.Context(), []Job{job}, 3, func(float64) {}); err != nil {
				rt.Fatal(err)
			}
		}
		for range 3 {
			fill(rapid.IntRange(0, count).Draw(rt, "count"), &Shard{rapid.IntRange(0, 2).Draw(rt, "shard"), 3})
		}
		fill(count, nil)

		var got []byte
		wanted := rapid.IntRange(0, count).Draw(rt, "wanted")
		err = folder.Records.Each(address, wanted, func(payload []byte, from, to int) error {
			got = append(got, payload[from:to]...)
			return nil
		})
		if err != nil || len(got) != wanted || !slices.IsSorted(got) || len(slices.Compact(got)) != wanted {
			rt.Fatalf("read %v, %v", got, err)
		}
		if slices.Min(computed) != 1 || slices.Max(computed) != 1 {
			rt.Fatalf("times computed: %v", computed)
		}
	})
}

func TestShardsPartitionTheWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(low, high int, name string) int { return rapid.IntRange(low, high).Draw(t, name) }
		job := Job{Count: draw(0, 99, "count"), Unit: draw(1, 20, "unit"), Turn: draw(0, 4000, "turn")}
		shards, owners := draw(1, 9, "shards"), map[span]int{}
		for index := range shards {
			for unit := range job.units(&Shard{index, shards}) {
				owners[unit]++
				if !(Shard{index, shards}).owns(job, unit.end()-1) {
					t.Fatalf("shard %d is dealt %v, and does not own it", index, unit)
				}
			}
		}
		whole := slices.Collect(job.units(nil))
		if len(owners) != len(whole) || slices.ContainsFunc(whole, func(unit span) bool { return owners[unit] != 1 }) {
			t.Fatalf("the units %v have the owners %v", whole, owners)
		}
	})
}

func FuzzChunks(f *testing.F) {
	_, sound := encodeSegment([]chunk{{Address{Job: "job"}, span{0, 2}, []byte("ab"), 0}, {span: span{5, 1}}})
	body := sound[bodyOffset : len(sound)-sha256.Size]
	for _, end := range []int{len(body), len(body) - 1, len(body) - 49, 9} {
		f.Add(body[:end])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		chunks, _ := decodeChunks(body)
		for _, c := range chunks {
			if !slices.Equal(body[c.offset:][:len(c.payload)], c.payload) {
				t.Errorf("chunk %+v is not where it says", c)
			}
		}
	})
}

func TestAnInterruptWaitsForNoJobAndSavesTheRest(t *testing.T) {
	m := Manifest{Name: "run"}
	m.SetPoints([]settings.Point{{Values: settings.Values{}}})
	folder, err := Open(t.Context(), t.TempDir(), m, false)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	ctx, cancel := context.WithCancel(t.Context())
	address := Address{m.ID(m.Points()[0]), "job"}
	jobs := []Job{{Address: address, Count: 100_000_000, Unit: 1, Run: func(_ context.Context, _ []string, first, _ int) ([][]byte, error) {
		if first == 3 {
			cancel()
			<-t.Context().Done() // deaf until the test is over
		}
		return [][]byte{{1}}, nil
	}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = folder.Fill(ctx, jobs, 1, func(float64) {})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, context.Canceled) || allocated > 1<<20 {
		t.Errorf("Fill gave %v, and allocated %d bytes for four records", err, allocated)
	}
	if saved, err := ReadRecords(t.Context(), folder.Path, m); err != nil || len(saved.chunks[address]) != 3 {
		t.Errorf("saved %v, %v", saved, err)
	}
}

func TestAdjacentUnitsAreGrouped(t *testing.T) {
	job := Job{Count: 13, Unit: 2, Group: 6}
	for shard, want := range map[Shard][]span{{0, 1}: {{0, 6}, {6, 6}, {12, 1}}, {1, 3}: {{2, 2}, {8, 2}}} {
		if got := slices.Collect(grouped(job.units(&shard), job.Group)); !slices.Equal(got, want) {
			t.Errorf("shard %v computes %v, want %v", shard, got, want)
		}
	}
}

func TestJobsOfAPointThatLackTheSameRecordsShareATask(t *testing.T) {
	job := func(point byte, name string, count int) Job {
		return Job{Address: Address{PointID{point}, name}, Count: count, Unit: 4}
	}
	jobs := []Job{job(1, "a", 10), job(1, "b", 8), job(1, "c", 1), job(2, "d", 4)}
	records := &Records{chunks: map[Address][]stored{jobs[0].Address: {{span: span{0, 4}}}}}
	got := ""
	for task := range records.tasks(jobs, nil) {
		for _, j := range task.jobs {
			got += j.Job
		}
		got += fmt.Sprint(task.span, " ")
	}
	if want := "b{0 4} c{0 1} ab{4 4} a{8 2} d{0 4} "; got != want {
		t.Errorf("the tasks are %s, want %s", got, want)
	}
}
