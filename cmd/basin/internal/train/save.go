package train

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/tensorfile"
)

// Save replaces the files of a folder: all of them, or none.
func (t *Trained) Save(ctx context.Context, folder *Folder, report *Report, origin Origin) error {
	r := record{
		Format: formatVersion, Origin: origin, Report: report, Encoding: t.encoding, Schema: t.schema,
		Fingerprint: t.fingerprint, SeenIsPartial: t.seen.isPartial, Hashes: map[string]string{},
	}
	curve := append(slices.Clip(t.curve), report.last)
	return folder.Replace(ctx, folder.set, folder.files(map[string]func(io.Writer) error{
		weightsName: r.hashing(weightsName, func(w io.Writer) error { return t.writeWeights(w, t.weights) }),
		startName:   func(w io.Writer) error { return t.writeWeights(w, t.start) },
		seenName:    r.hashing(seenName, func(w io.Writer) error { return writeHashes(w, t.seen.hashes) }),
		splitName:   t.writeSplit,
		curveName:   store.Bytes(t.curveTable(curve).CSV()),
		figureName:  store.Bytes(t.curveChart(curve).SVG()),
		recordName:  r.write,
	})...)
}

// hashing is write, but also puts the hash of what it writes in the record.
func (r *record) hashing(name string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		hash := sha256.New()
		err := write(io.MultiWriter(w, hash))
		r.Hashes[name] = fmt.Sprintf("%x", hash.Sum(nil))
		return err
	}
}

func (r *record) write(w io.Writer) error {
	text, err := output.JSON(r)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// writeWeights writes all that is needed to use the network without its folder.
func (t *Trained) writeWeights(w io.Writer, weights []float32) error {
	var arrays []tensorfile.Array
	for i, layer := range sgd.Layers(t.network, weights) {
		matrix, bias := splitLayer(layer, t.network.Widths[i])
		if arrays = append(arrays, tensorfile.FromMatrix(layerName(i), matrix)); t.network.Bias {
			values := make([]float32, bias.Rows)
			for unit := range values {
				values[unit] = bias.At(unit, 0)
			}
			arrays = append(arrays, tensorfile.FromSlice(biasName(i), []int{len(values)}, values))
		}
	}
	return tensorfile.WriteSafetensors(w, arrays, map[string]string{
		"format":       "pt", // the key that PyTorch loaders look for
		"train_format": strconv.Itoa(weightsFormat),
		"activation":   t.settings.Activation,
		"task":         t.settings.Task,
		"encoding":     string(mustJSON(t.encoding)),
	})
}

// writeSplit lists the data file's rows by set, each set in the order in which training holds it.
func (t *Trained) writeSplit(w io.Writer) error {
	_, err := io.WriteString(w, "row,set,place\n")
	var line []byte
	for set, name := range []string{",train,", ",test,"} {
		for place := 0; place < len(t.split[set]) && err == nil; place++ {
			line = append(strconv.AppendInt(line[:0], int64(t.split[set][place]), 10), name...)
			line = append(strconv.AppendInt(line, int64(place), 10), '\n')
			_, err = w.Write(line)
		}
	}
	return err
}
