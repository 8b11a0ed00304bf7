package train

import (
	"math"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/weights"
)

type curvePoint struct {
	step        int
	train, test score
	sizes
}

// sizes are the norms of a network's matrices, without any biases.
type sizes struct {
	spectralProduct, l21, frobenius float64
	fromStart                       float64 // of all the weights, in the Frobenius norm
}

func (t *Trained) sizesOf(w []float32, layers []weights.Norms) sizes {
	s := sizes{spectralProduct: float64(weights.Chain(layers).SpectralProduct), fromStart: math.Sqrt(squaredDistance(w, t.start))}
	for _, layer := range layers {
		s.l21, s.frobenius = s.l21+float64(layer.L21), math.Hypot(s.frobenius, float64(layer.Frobenius))
	}
	return s
}

// addPoint measures the weights on the way, on some of the rows.
func (t *Trained) addPoint(step int, w []float32) error {
	layers, err := t.layerNorms(w)
	if err == nil {
		t.curve = append(t.curve, curvePoint{step, t.score(w, t.train.spread(curveRows)), t.score(w, t.test.spread(curveRows)), t.sizesOf(w, layers)})
	}
	return err
}

func (t *Trained) epochAt(point curvePoint) float64 { return float64(point.step / t.stepsPerEpoch) }

func (t *Trained) curveTable(curve []curvePoint) output.Table {
	table := output.Table{Columns: []string{
		"epoch", "step", "rate", "train_loss", "test_loss", "train_accuracy", "test_accuracy", "train_rmse", "test_rmse",
		"spectral_product", "l21_norm", "frobenius_norm", "distance_from_start",
	}}
	for _, point := range curve {
		train, test := point.train, point.test
		table.Add(output.Numbers(t.epochAt(point), float64(point.step), t.recipeFor(t.epochs).Rates().At(point.step),
			train.loss, test.loss, train.accuracy, test.accuracy, train.rmse, test.rmse,
			point.spectralProduct, point.l21, point.frobenius, point.fromStart)...)
	}
	return table
}

func (t *Trained) curveChart(curve []curvePoint) figure.Chart {
	train, test := figure.Series{Name: "training"}, figure.Series{Name: "test"}
	for _, point := range curve {
		train.Points = append(train.Points, figure.Point{X: t.epochAt(point), Y: point.train.loss})
		test.Points = append(test.Points, figure.Point{X: t.epochAt(point), Y: point.test.loss})
	}
	series := []figure.Series{train}
	if t.test.X.Rows > 0 {
		series = append(series, test)
	}
	return figure.Chart{
		X:      figure.Axis{Label: "epoch"},
		Y:      figure.Axis{Label: t.settings.Loss + " loss", Log: true},
		Series: series,
	}
}

func squaredDistance(a, b []float32) (sum float64) {
	for j := range a {
		difference := float64(a[j]) - float64(b[j])
		sum += float64(difference * difference) // the conversion forbids a fused multiply-add
	}
	return sum
}
