package result

import (
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// counting returns a job whose record i is the byte i, and which counts how often each is computed.
func counting(count, unit int, computed []int) Job {
	return Job{Count: count, Unit: unit, Run: func(_ context.Context, first, count int) ([]byte, error) {
		var payload []byte
		for i := first; i < first+count; i++ {
			payload = append(payload, byte(i))
			computed[i]++
		}
		return payload, nil
	}}
}

func TestEachRecordIsComputedOnceHoweverTheWorkIsCut(t *testing.T) {
	var m Manifest
	m.Name = "run"
	m.SetPoints([]settings.Point{{Values: settings.Values{}}})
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
			job := counting(count, rapid.IntRange(1, 17).Draw(rt, "unit"), computed)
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
		err = folder.Records.Each(0, wanted, func(payload []byte, from, to int) error {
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
		jobs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Job {
			return Job{Count: rapid.IntRange(0, 99).Draw(t, "count"), Unit: rapid.IntRange(1, 20).Draw(t, "unit")}
		}), 1, 4).Draw(t, "jobs")
		shards, owners := rapid.IntRange(1, 9).Draw(t, "shards"), map[span]int{}
		for index := range shards {
			for unit := range units(jobs, &Shard{index, shards}) {
				owners[unit]++
			}
		}
		whole := slices.Collect(units(jobs, nil))
		if len(owners) != len(whole) || slices.ContainsFunc(whole, func(unit span) bool { return owners[unit] != 1 }) {
			t.Fatalf("the units %v have the owners %v", whole, owners)
		}
	})
}

func FuzzSegment(f *testing.F) {
	_, sound := encodeSegment(fingerprint{1}, []chunk{{span: span{0, 0, 2}, payload: []byte("ab")}, {span: span{1, 5, 1}}})
	body := sound[:len(sound)-sha256.Size]
	for _, end := range []int{len(body), len(body) - 1, len(body) - 17, 9} {
		f.Add(body[:end])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		sum := sha256.Sum256(body) // so that the fuzzer gets past the checksum
		_, chunks, _ := decodeSegment("file", append(slices.Clone(body), sum[:]...))
		for _, c := range chunks {
			if c.offset+c.size > len(body) {
				t.Errorf("chunk %+v overruns %d bytes", c, len(body))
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
	jobs := []Job{{Count: 100_000_000, Unit: 1, Run: func(_ context.Context, first, _ int) ([]byte, error) {
		if first == 3 {
			cancel()
			<-t.Context().Done() // deaf until the test is over
		}
		return []byte{1}, nil
	}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = folder.Fill(ctx, jobs, 1, func(float64) {})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, context.Canceled) || allocated > 1<<20 {
		t.Errorf("Fill gave %v, and allocated %d bytes for four records", err, allocated)
	}
	if saved, err := ReadRecords(t.Context(), folder.Path, m); err != nil || len(saved.chunks[0]) != 3 {
		t.Errorf("saved %v, %v", saved, err)
	}
}

func TestAdjacentUnitsAreGrouped(t *testing.T) {
	jobs := []Job{{Count: 13, Unit: 2, Group: 6}, {Count: 3, Unit: 2}}
	for shard, want := range map[Shard][]span{
		{0, 1}: {{0, 0, 6}, {0, 6, 6}, {0, 12, 1}, {1, 0, 2}, {1, 2, 1}},
		{1, 3}: {{0, 2, 2}, {0, 8, 2}},
	} {
		if got := slices.Collect(grouped(jobs, units(jobs, &shard))); !slices.Equal(got, want) {
			t.Errorf("shard %v computes %v, want %v", shard, got, want)
		}
	}
}
