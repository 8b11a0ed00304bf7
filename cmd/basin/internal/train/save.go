package train

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/tensorfile"
)

// formatVersion is that of train.json and of the weights' metadata.
const formatVersion = 1

// Origin says what made a training folder.
type Origin struct {
	Program string   `json:"program_version"`
	Data    string   `json:"data"`
	Test    string   `json:"test,omitempty"`
	From    string   `json:"from,omitempty"`
	Reading []string `json:"reading_flags"`
	Notes   []string `json:"notes"`
}

// record is the content of train.json.
type record struct {
	Format int `json:"train_format"`
	Origin
	*Report
	Encoding *dataset.Encoding `json:"encoding"`
	Schema   *dataset.Schema   `json:"schema"`
}

// Save replaces the files of a folder: all of them, or none.
func (t *Trained) Save(ctx context.Context, folder Folder, report *Report, origin Origin) error {
	text, err := output.JSON(record{formatVersion, origin, report, t.encoding, t.schema})
	if err != nil {
		return err
	}
	curve := append(slices.Clip(t.curve), report.last)
	return folder.Replace(ctx, folder.set, folder.files(map[string]func(io.Writer) error{
		weightsName: func(w io.Writer) error { return t.writeWeights(w, t.weights) },
		startName:   func(w io.Writer) error { return t.writeWeights(w, t.start) },
		splitName:   t.writeSplit,
		curveName:   store.Bytes(t.curveTable(curve).CSV()),
		figureName:  store.Bytes(t.curveChart(curve).SVG()),
		recordName:  store.Bytes(text),
	})...)
}

// writeWeights writes all that is needed to use the network without its folder.
func (t *Trained) writeWeights(w io.Writer, weights []float32) error {
	encoding, err := json.Marshal(t.encoding)
	if err != nil {
		return err
	}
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
		"train_format": strconv.Itoa(formatVersion),
		"activation":   t.settings.Activation,
		"task":         t.settings.Task,
		"encoding":     string(encoding),
	})
}

// writeSplit lists the data file's rows by set, each set in the order in which training holds it.
func (t *Trained) writeSplit(w io.Writer) error {
	_, err := io.WriteString(w, "row,set,place\n")
	for set, name := range []string{"train", "test"} {
		for place := 0; place < len(t.split[set]) && err == nil; place++ {
			_, err = fmt.Fprintf(w, "%d,%s,%d\n", t.split[set][place], name, place)
		}
	}
	return err
}
