package train

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/figure"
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

// Save replaces the weights, the learning curve and the record in a folder: all of them, or none.
func (t *Trained) Save(ctx context.Context, folder Folder, report *Report, origin Origin) error {
	text, err := output.JSON(record{formatVersion, origin, report, t.encoding, t.schema})
	if err != nil {
		return err
	}
	curve := append(slices.Clip(t.curve), report.last)
	return folder.Replace(ctx,
		weightsFile.With(t.writeWeights),
		curveFile.With(store.Bytes(t.curveTable(curve).CSV())),
		figureFile.With(store.Bytes(t.curveChart(curve).SVG())),
		recordFile.With(store.Bytes(text)),
	)
}

// writeWeights writes all that is needed to use the network without its folder.
func (t *Trained) writeWeights(w io.Writer) error {
	encoding, err := json.Marshal(t.encoding)
	if err != nil {
		return err
	}
	var arrays []tensorfile.Array
	for i, layer := range sgd.Layers(t.network, t.weights) {
		arrays = append(arrays, tensorfile.FromMatrix(layerName(i), layer))
	}
	return tensorfile.WriteSafetensors(w, arrays, map[string]string{
		"format":       "pt", // the key that PyTorch loaders look for
		"train_format": strconv.Itoa(formatVersion),
		"activation":   t.settings.Activation,
		"task":         t.settings.Task,
		"encoding":     string(encoding),
	})
}

func (t *Trained) epochAt(point curvePoint) float64 { return float64(point.step / t.stepsPerEpoch()) }

func (t *Trained) curveTable(curve []curvePoint) output.Table {
	table := output.Table{Columns: []string{
		"epoch", "step", "rate", "train_loss", "test_loss", "train_accuracy", "test_accuracy", "train_rmse", "test_rmse",
	}}
	for _, point := range curve {
		train, test := point.train, point.test
		table.Add(output.Numbers(t.epochAt(point), float64(point.step), t.schedule().At(point.step),
			train.loss, test.loss, train.accuracy, test.accuracy, train.rmse, test.rmse)...)
	}
	return table
}

func (t *Trained) curveChart(curve []curvePoint) figure.Chart {
	train, test := figure.Series{Name: "training"}, figure.Series{Name: "test"}
	for _, point := range curve {
		train.Points = append(train.Points, figure.Point{X: t.epochAt(point), Y: point.train.loss})
		test.Points = append(test.Points, figure.Point{X: t.epochAt(point), Y: point.test.loss})
	}
	return figure.Chart{
		X:      figure.Axis{Label: "epoch"},
		Y:      figure.Axis{Label: t.settings.Loss + " loss", Log: true},
		Series: []figure.Series{train, test},
	}
}
