package train

import (
	"math"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func TestScoredLossIsTheRiskThatTrainingMinimises(t *testing.T) {
	path := filetest.Write(t, "rows.csv", "1,7,a\n2,5,b\n4,4,c\n8,1,a\n3,9,b\n")
	data, err := dataset.Load(t.Context(), path, dataset.Flags{Target: "3"})
	if err != nil {
		t.Fatal(err)
	}
	for _, loss := range settings.Choices("loss") {
		s := Settings{Hidden: Widths{5}, Activation: "relu", Method: Method{Loss: loss, Rule: gaussian}}
		p, err := NewProblem(data, data, s, nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		risk, err := p.risk(p.network, p.train)
		if err != nil {
			t.Fatal(err)
		}
		w := make([]float32, p.network.Dim())
		sgd.RandomWeights(p.network, w, kernels.Stream{Seed: 1})
		if got, want := p.score(w, p.train).loss, risk.Evaluate(w, nil); !(math.Abs(got-want) < 1e-6) {
			t.Errorf("%s: the score is %v and the risk %v", loss, got, want)
		}
	}
}
