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
	"strings"

	"github.com/basin/basin/internal/source"
)

// shardName is how Hugging Face names the parts of a large model.
var shardName = regexp.MustCompile(`^(.*)-\d+-of-0*(\d+)\.safetensors$`)

// modelNames are the files that can stand for a folder, the likeliest first.
var modelNames = []*regexp.Regexp{
	regexp.MustCompile(`^model\.safetensors$`),
	regexp.MustCompile(`\.safetensors\.index\.json$`),
	regexp.MustCompile(`\.safetensors$`),
}

// IsShard reports whether path names one of several parts of a model: by its
// name, or by an index beside it.
func IsShard(ctx context.Context, path string) bool {
	name := filepath.Base(path)
	if parts := shardName.FindStringSubmatch(name); parts != nil {
		return parts[2] != "1"
	}
	indices, _ := filesLike(filepath.Dir(path), modelNames[1]) // a folder that cannot be listed shows no index
	return slices.ContainsFunc(indices, func(index string) bool {
		content, err := source.Open(ctx, filepath.Join(filepath.Dir(path), index))
		if err != nil {
			return false
		}
		defer content.Close()
		_, shards, err := readIndex(content)
		return err == nil && len(shards) > 1 && slices.Contains(shards, name)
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

func (f *File) openFolder(ctx context.Context, folder string, access Access) error {
	for _, pattern := range modelNames {
		names, err := filesLike(folder, pattern)
		switch {
		case err != nil:
			return err
		case len(names) == 0:
			continue
		case shardName.MatchString(names[0]):
			return f.openUnindexed(ctx, folder, names, access)
		case len(names) > 1:
			return fmt.Errorf("the folder holds both %q and %q: name one of them", names[0], names[1])
		}
		if err := f.open(ctx, filepath.Join(folder, names[0]), access); err != nil {
			return fmt.Errorf("%s: %w", names[0], err)
		}
		return nil
	}
	return errors.New("the folder holds no safetensors file: name a file")
}

// openUnindexed reads shards whose names show that they are one whole model.
func (f *File) openUnindexed(ctx context.Context, folder string, shards []string, access Access) error {
	first := shardName.FindStringSubmatch(shards[0])
	isStranger := func(name string) bool {
		parts := shardName.FindStringSubmatch(name)
		return parts == nil || !slices.Equal(parts[1:], first[1:])
	}
	if first[2] != fmt.Sprint(len(shards)) || slices.ContainsFunc(shards, isStranger) {
		return fmt.Errorf("the folder has no index, and its safetensors files are not the %s shards that %q belongs to", first[2], shards[0])
	}
	return f.openShards(ctx, folder, shards, nil, access)
}

// readIndex gives each tensor's shard, and the shards in order.
func readIndex(content io.Reader) (shardOf map[string]string, shards []string, err error) {
	text, err := io.ReadAll(io.LimitReader(content, maxSafetensorsHeader+1))
	if err != nil {
		return nil, nil, err
	}
	if len(text) > maxSafetensorsHeader {
		return nil, nil, fmt.Errorf("this is a JSON document over the limit of %d MiB for an index of shards", maxSafetensorsHeader>>20)
	}
	var index struct {
		ShardOf map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &index); err != nil || len(index.ShardOf) == 0 {
		return nil, nil, errors.New("this is a JSON document, but not a whole index of shards with a weight_map: name the weights' file or folder")
	}
	return index.ShardOf, slices.Compact(slices.Sorted(maps.Values(index.ShardOf))), nil
}

func (f *File) openIndex(ctx context.Context, content io.Reader, path string, access Access) error {
	shardOf, shards, err := readIndex(content)
	if err != nil {
		return err
	}
	return f.openShards(ctx, filepath.Dir(path), shards, shardOf, access)
}

func (f *File) openShards(ctx context.Context, folder string, shards []string, shardOf map[string]string, access Access) error {
	foundIn := map[string]string{}
	for _, shard := range shards {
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
	for _, name := range slices.Sorted(maps.Keys(shardOf)) {
		if foundIn[name] == "" {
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
