package train

import (
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/memory"
	"github.com/basin/basin/sgd"
)

// reserveMemory refuses a run on so many rows if it cannot fit.
func (p *Problem) reserveMemory(rows int) error {
	widths, weights := p.network.Widths, float64(p.network.Dim())
	numbers := p.recipe.TrainingNumbers(p.network, 1)
	for i := 1; i < len(widths) && p.hasBounds(); i++ {
		// The bounds take two float64 copies of a layer.
		numbers = max(numbers, 2*weights+4*float64(widths[i])*float64(widths[i-1]))
	}
	perRow := widths[0] + 1
	if p.network.Loss != sgd.CrossEntropy {
		perRow += p.outputs()
	}
	if *p.settings.Tune { // which has a standardised copy of the rows
		perRow *= 2
	}
	// One copy of the weights may be garbage, and not yet collected.
	if err := memory.Reserve(4*(numbers+float64(rows)*float64(perRow)), 4*weights); err != nil {
		return fmt.Errorf("training the widths %v, which make %.0f weights, on %d rows %w: "+
			"lower --hidden or --batch, or give it more", widths, weights, rows, err)
	}
	return nil
}
