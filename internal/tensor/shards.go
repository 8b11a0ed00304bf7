package tensor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/internal/source"
)

// shardName is how Hugging Face names the parts of a large model. They are numbered from
// 1 or from 0, up to the number after "of".
var shardName = regexp.MustCompile(`^(.*)-(\d{1,9})-of-(\d{1,9})\.safetensors$`)

var (
	indexName       = regexp.MustCompile(`\.safetensors\.index\.json$`)
	safetensorsName = regexp.MustCompile(`\.safetensors$`)
)

// wholeModel is the name of a model that has no shards.
const wholeModel = "model.safetensors"

// A shardSet is the shards whose names differ only in their own number.
type shardSet struct {
	stem string
	last int
}

func parseShard(name string) (set shardSet, number int, ok bool) {
	parts := shardName.FindStringSubmatch(name)
	if parts == nil {
		return set, 0, false
	}
	number, _ = strconv.Atoi(parts[2])
	last, _ := strconv.Atoi(parts[3])
	return shardSet{parts[1], last}, number, true
}

// among returns the names that belong to the set.
func (s shardSet) among(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		set, _, ok := parseShard(name)
		return !ok || set != s
	})
}

// IsShard reports whether path names one of several parts of a model: by its
// name, or by an index beside it.
func IsShard(ctx context.Context, path string) bool {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if set, number, ok := parseShard(name); ok {
		files, _ := filesLike(folder, shardName) // a folder that cannot be listed shows no others
		return set.last != 1 || number != 1 || len(set.among(files)) > 1
	}
	indices, _ := filesLike(folder, indexName)
	return slices.ContainsFunc(indices, func(name string) bool {
		content, err := source.Open(ctx, filepath.Join(folder, name))
		if err != nil {
			return false
		}
		defer content.Close()
		index, err := readIndex(content)
		return err == nil && len(index.shards) > 1 && slices.Contains(index.shards, filepath.Base(path))
	})
}

func filesLike(folder string, pattern *regexp.Regexp) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		// macOS leaves a "._" twin beside each file that it copies.
		if pattern.MatchString(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// openFolder opens the one model that a folder holds, and guesses between none.
func (f *File) openFolder(ctx context.Context, folder string, access Access) error {
	files, err := filesLike(folder, safetensorsName)
	if err != nil {
		return err
	}
	models, err := filesLike(folder, indexName)
	if err != nil {
		return err
	}
	isShard := func(name string) bool { return IsShard(ctx, filepath.Join(folder, name)) }
	switch {
	case slices.Contains(files, wholeModel) && !isShard(wholeModel):
		models = []string{wholeModel}
		if i := slices.IndexFunc(files, isShard); i >= 0 {
			return fmt.Errorf("the folder holds both %q and shards such as %q: name the file or the shards' index",
				wholeModel, files[i])
		}
	case len(models) > 0:
	case len(files) == 0:
		return errors.New("the folder holds no safetensors file: name a file")
	case shardName.MatchString(files[0]):
		return f.openUnindexed(ctx, folder, files, access)
	default:
		models = files
	}
	if len(models) > 1 {
		return fmt.Errorf("the folder holds both %q and %q: name one of them", models[0], models[1])
	}
	if err := f.open(ctx, filepath.Join(folder, models[0]), access); err != nil {
		return fmt.Errorf("%s: %w", models[0], err)
	}
	return nil
}

// openUnindexed reads shards whose names show that they are one whole model.
func (f *File) openUnindexed(ctx context.Context, folder string, shards []string, access Access) error {
	set, _, _ := parseShard(shards[0])
	found := map[int]bool{}
	for _, name := range shards {
		other, number, ok := parseShard(name)
		if !ok || other != set || number > set.last {
			return fmt.Errorf("the folder has no index, and holds both %q and %q, which are not of one model",
				shards[0], name)
		}
		found[number] = true
	}
	for number := 1; number <= set.last; number++ {
		if !found[number] {
			return fmt.Errorf("the folder has no index, and lacks shard %d of the model that %q belongs to",
				number, shards[0])
		}
	}
	return f.openShards(ctx, folder, index{shards: shards}, access)
}

// An index gives each tensor's shard.
type index struct {
	ShardOf  map[string]string `json:"weight_map"`
	Metadata json.RawMessage   `json:"metadata"`
	shards   []string          // in order
}

func readIndex(content io.Reader) (x index, err error) {
	text, err := io.ReadAll(io.LimitReader(content, maxSafetensorsHeader+1))
	if err != nil {
		return x, err
	}
	if len(text) > maxSafetensorsHeader {
		return x, fmt.Errorf("this is a JSON document over the limit of %d MiB for an index of shards", maxSafetensorsHeader>>20)
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &x); err != nil || len(x.ShardOf) == 0 {
		return x, errors.New("this is a JSON document, but not a whole index of shards with a weight_map: name the weights' file or folder")
	}
	x.shards = slices.Compact(slices.Sorted(maps.Values(x.ShardOf)))
	return x, nil
}

// checkWhole refuses an index that the shards' names show to be of part of a model.
func (x index) checkWhole(folder string) error {
	files, _ := filesLike(folder, shardName) // a folder that cannot be listed shows no others
	checked := map[shardSet]bool{}
	for _, shard := range x.shards {
		set, _, ok := parseShard(shard)
		if !ok || checked[set] {
			continue
		}
		checked[set] = true
		listed := set.among(x.shards)
		for _, name := range set.among(files) {
			if !slices.Contains(listed, name) {
				return fmt.Errorf("the index does not list the shard %q: it is out of date, or that file is a stray", name)
			}
		}
		if len(listed) < set.last {
			return fmt.Errorf("the index lists only %d of the shards that %.80q belongs to", len(listed), shard)
		}
	}
	return nil
}

func (f *File) openIndex(ctx context.Context, content io.Reader, path string, access Access) error {
	x, err := readIndex(content)
	if err != nil {
		return err
	}
	if err := x.checkWhole(filepath.Dir(path)); err != nil {
		return err
	}
	f.addMetadata(x.Metadata)
	return f.openShards(ctx, filepath.Dir(path), x, access)
}

func (f *File) openShards(ctx context.Context, folder string, x index, access Access) error {
	foundIn, shardOf := map[string]string{}, x.ShardOf
	for _, shard := range x.shards {
		tensors, err := f.openShard(ctx, folder, shard, access)
		if err != nil {
			return fmt.Errorf("shard %.80q: %w", shard, err)
		}
		for _, t := range tensors {
			if home, listed := shardOf[t.Name]; listed && home != shard {
				continue // the index says which copy counts
			}
			if other, twice := foundIn[t.Name]; twice {
				return fmt.Errorf("the shards %.80q and %.80q both hold %.80q", other, shard, t.Name)
			}
			foundIn[t.Name], f.Tensors = shard, append(f.Tensors, t)
		}
	}
	f.addTied()
	for _, name := range slices.Sorted(maps.Keys(shardOf)) {
		if foundIn[name] == "" && foundIn[f.Metadata[name]] == "" {
			return fmt.Errorf("shard %.80q lacks %.80q, which the index puts there", shardOf[name], name)
		}
	}
	return nil
}

// openShard gives a shard's tensors, and leaves them out of f.Tensors.
func (f *File) openShard(ctx context.Context, folder, name string, access Access) ([]*Tensor, error) {
	if !filepath.IsLocal(name) {
		return nil, errors.New("it is outside the index's folder")
	}
	content, err := f.openSource(ctx, filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	before := len(f.Tensors)
	if err := f.list(content, access); err != nil {
		return nil, err
	}
	tensors := slices.Clone(f.Tensors[before:])
	f.Tensors = f.Tensors[:before]
	return tensors, nil
}
