package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func content(path string) string {
	text, _ := os.ReadFile(path) // an absent file is empty
	return string(text)
}

func TestOnlyBytesThatBasinWroteAreLost(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		listed bool // whether basin wrote the file before it got this content
		found  string
		claim  Claim
		copy   string
	}{
		{true, "first", Unclaimed, ""}, {true, "", Unclaimed, ""}, {false, "second", Unclaimed, ""},
		{true, "first, edited", Unclaimed, refused}, {true, "fir", Unclaimed, refused},
		{false, "first", Unclaimed, refused},
		{false, "older", Unhashed, "older"}, {false, "second", Unhashed, ""}, {true, "edited", Unhashed, refused},
		{true, "flipped", Damaged, "flipped"}, {true, "newer", Sound, ""},
	} {
		f := opened(t, t.TempDir())
		path := filepath.Join(f.Path, "a")
		if c.listed {
			must(t, f.Replace(t.Context(), testSet, File{Name: "a", Write: Bytes([]byte("first"))}))
			must(t, f.Replace(t.Context(), testSet, File{Name: "b", Write: Bytes([]byte("other"))}))
		}
		write(t, path, c.found)
		write(t, path+".old", "mine")
		err := f.Replace(t.Context(), testSet, File{"a", c.claim, Bytes([]byte("second"))})
		if c.copy == refused && (!errors.Is(err, ErrNotOurs) || content(path) != c.found) ||
			c.copy != refused && (err != nil || content(path) != "second" || content(path+".old2") != c.copy) ||
			content(path+".old") != "mine" {
			t.Errorf("%+v gave %v, and left %q and the copy %q", c, err, content(path), content(path+".old2"))
		}
		f.Close()
	}
}

func TestWhatAppearsDuringTheWritingStays(t *testing.T) {
	f := opened(t, t.TempDir())
	defer f.Close()
	path := filepath.Join(f.Path, "a")
	meanwhile := func(io.Writer) error { return os.WriteFile(path, []byte("mine"), 0o666) }
	for _, replace := range []func() error{
		func() error { return f.Replace(t.Context(), testSet, File{Name: "a", Write: meanwhile}) },
		func() error { return testSet.Put(t.Context(), path, meanwhile) },
	} {
		if err := replace(); !errors.Is(err, ErrNotOurs) || content(path) != "mine" {
			t.Errorf("got %v, and the content %q", err, content(path))
		}
		must(t, os.Remove(path))
	}
	must(t, os.Mkdir(path, 0o777))
	if err := testSet.Put(t.Context(), path, Bytes(nil)); !errors.Is(err, ErrNotOurs) {
		t.Errorf("writing over a folder gave %v", err)
	}
}

func TestASingleFileIsKnownAfterAnyCrash(t *testing.T) {
	for first, failed := 0, true; failed; first++ {
		path := filepath.Join(t.TempDir(), strings.Repeat("n", 250))
		must(t, testSet.Put(t.Context(), path, Bytes([]byte("1"))))
		end := failing(func(n int) bool { return n >= first })
		err := testSet.Put(t.Context(), path, Bytes([]byte("2")))
		failed = end()
		if got := content(path); got != "2" && (got != "1" || err == nil) {
			t.Errorf("a crash at %d gave %v, and left %q", first, err, got)
		}
		if err := testSet.Put(t.Context(), path, Bytes([]byte("3"))); err != nil {
			t.Errorf("after a crash at %d: %v", first, err)
		}
	}
}

func TestALongNameIsCutBetweenCharacters(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"1", "2"} {
		must(t, testSet.Put(t.Context(), filepath.Join(dir, strings.Repeat("測", 80)), Bytes([]byte(content))))
	}
	if manifest := ".basin-test-" + strings.Repeat("測", 66); !Exists(filepath.Join(dir, manifest)) {
		t.Errorf("there is no %s", manifest)
	}
}

func TestAnUnknownFileGivesWayOnlyToItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	write(t, path, "1234")
	for _, next := range []string{"1235", "123", "12345", "1234"} {
		if err := testSet.Put(t.Context(), path, Bytes([]byte(next))); errors.Is(err, ErrNotOurs) == (next == "1234") {
			t.Errorf("%s gave %v", next, err)
		}
	}
	must(t, testSet.Put(t.Context(), path, Bytes([]byte("5"))))
}

func TestADraftThatCannotBeLinkedIsCopied(t *testing.T) {
	failWith(t, "link", syscall.EPERM)
	path, long := filepath.Join(t.TempDir(), "a"), strings.Repeat("0123456", 100_000)
	if err := Put(t.Context(), path, Bytes([]byte(long))); err != nil || content(path) != long {
		t.Errorf("got %v, and %d bytes", err, len(content(path)))
	}
}
