package train

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Request is a file to predict, and how.
type Request struct {
	Path    string
	Reading dataset.Flags
	Threads int
	// Warn is told of what was guessed, and of rows that get no prediction.
	Warn func(string)
}

// predictor gathers rows into a block, and writes a block's predictions at a time.
type predictor struct {
	*Model
	Request
	out io.Writer

	x kernels.Matrix[float32]
	// targets, hashes and faults have a place for each row of the block.
	targets []float64
	hashes  []uint64
	faults  []error
	text    []byte
	// classCells are the classes' names as CSV. onehot and shares have a place for each output.
	classCells [][]byte
	onehot     []float32
	shares     []float64

	summary Summary
	loss    lossMeter
	// all and unseen score the rows with a target, and those of them that are new to the model.
	all, unseen totals
	hasHistory  bool // it is read at the first such row
}

// Predict writes CSV with a row for each of a file's, in memory that does not grow with the file.
func (m *Model) Predict(ctx context.Context, request Request, out io.Writer) (*Summary, error) {
	const blockValues, mostRows = 1 << 20, 1024
	widths := m.Network.Widths
	outputs := widths[len(widths)-1]
	p := &predictor{
		Model: m, Request: request, out: out, onehot: make([]float32, outputs), shares: make([]float64, outputs),
		x: kernels.NewMatrix[float32](min(mostRows, 1+blockValues/slices.Max(widths)), widths[0]),
	}
	header := []string{"prediction"}
	if m.Settings.Task == classes {
		for _, class := range m.Encoding.Target.Classes {
			header, p.classCells = append(header, "probability_"+class), append(p.classCells, bytes.TrimSuffix(csvLine(class), []byte("\n")))
		}
	}
	p.text = csvLine(header...)
	notes, err := dataset.Stream(ctx, request.Path, request.Reading, m.Encoding, m.Schema, p.add)
	if err == nil {
		err = p.flush()
	}
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		request.Warn(note)
	}
	if p.summary.Predicted == 0 {
		return nil, fmt.Errorf("%s: none of its %d rows could be predicted", request.Path, p.summary.Rows)
	}
	p.summary.Score = m.scoreOf(p.all)
	if p.unseen.rows < p.all.rows {
		p.summary.Unseen = new(m.scoreOf(p.unseen))
	}
	return &p.summary, nil
}

func csvLine(cells ...string) []byte { return output.Table{Columns: cells}.CSV() }

func (p *predictor) add(e dataset.Example) error {
	if !p.hasHistory && !math.IsNaN(e.Target) {
		if _, err := p.ReadHistory(); err != nil {
			return err
		}
		p.hasHistory = true
	}
	row := p.x.Row(len(p.targets))
	clear(row[copy(row, e.Inputs):])
	p.targets, p.hashes, p.faults = append(p.targets, e.Target), append(p.hashes, e.Hash), append(p.faults, e.Fault)
	if len(p.targets) < p.x.Rows {
		return nil
	}
	return p.flush()
}

func (p *predictor) flush() error {
	if n := len(p.targets); n > 0 {
		predicted := sgd.Predict(p.Network, p.Weights, p.x.Slice(0, n, 0, p.x.Cols), kernels.Threads(p.Threads))
		for i, isSeen := range p.seen.has(p.hashes) {
			p.appendRow(predicted.Row(i), p.targets[i], isSeen, p.faults[i])
		}
	}
	_, err := p.out.Write(p.text)
	p.text, p.targets, p.hashes, p.faults = p.text[:0], p.targets[:0], p.hashes[:0], p.faults[:0]
	return err
}

var errOverflow = errors.New("the network overflows on its values")

func (p *predictor) appendRow(outputs []float32, target float64, isSeen bool, fault error) {
	p.summary.Rows++
	if fault == nil && slices.ContainsFunc(outputs, isNotFinite) {
		fault = fmt.Errorf("row %d: %w", p.summary.Rows, errOverflow)
	}
	if fault != nil {
		p.appendEmptyRow(fault)
		return
	}
	p.summary.Predicted++
	if t := p.Encoding.Target; p.classCells == nil {
		// The conversion forbids a fused multiply-add, which some platforms would use.
		p.text = strconv.AppendFloat(p.text, *t.Mean+float64(*t.Deviation*float64(outputs[0])), 'g', -1, 64)
	} else {
		p.text = append(p.text, p.classCells[likeliest(outputs)]...)
		probabilities(p.shares, outputs, p.Network.Loss)
		for _, share := range p.shares {
			p.text = strconv.AppendFloat(append(p.text, ','), share, 'g', -1, 32)
		}
	}
	p.text = append(p.text, '\n')
	if !math.IsNaN(target) && !math.IsInf(target, 0) {
		p.score(outputs, float32(target), isSeen)
	}
}

func isNotFinite(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }

func (p *predictor) appendEmptyRow(fault error) {
	const mostWarnings = 20
	switch failed := p.summary.Rows - p.summary.Predicted; {
	case failed <= mostWarnings:
		p.Warn(fmt.Sprintf("%s: no prediction: %v", p.Path, fault))
	case failed == mostWarnings+1:
		p.Warn(p.Path + ": more rows have no prediction, and will only be counted")
	}
	// A blank line would be no row to most readers of CSV.
	p.text = append(p.text, cmp.Or(string(bytes.Repeat([]byte(","), len(p.classCells))), `""`)+"\n"...)
}

func (p *predictor) score(outputs []float32, truth float32, isSeen bool) {
	y := []float32{truth}
	if p.classCells != nil && p.Network.Loss != sgd.CrossEntropy {
		y = p.onehot
		clear(y)
		y[int(truth)] = 1
	}
	if p.loss.risk == nil {
		p.loss = newLossMeter(p.Network.Loss, len(outputs), len(y))
	}
	loss := p.loss.of(outputs, y)
	p.all.add(loss, outputs, truth, p.Settings.Task)
	if !isSeen {
		p.unseen.add(loss, outputs, truth, p.Settings.Task)
	}
}

// probabilities gives the softmax of logits. The other losses fit the outputs to
// a one-hot row, so for them it gives the distribution nearest to the outputs.
func probabilities(dst []float64, outputs []float32, loss sgd.Loss) {
	top := float64(slices.Max(outputs))
	for i, v := range outputs {
		dst[i] = float64(v) - top
	}
	if loss == sgd.CrossEntropy {
		sum := 0.0
		for i := range dst {
			dst[i] = math.Exp(dst[i])
			sum += dst[i]
		}
		for i := range dst {
			dst[i] /= sum
		}
		return
	}
	// Lower all by one amount, so that those still above 0 sum to 1.
	slices.Sort(dst)
	sum, lowering := 0.0, math.Inf(-1)
	for i, v := range slices.Backward(dst) {
		sum += v
		lowering = max(lowering, (sum-1)/float64(len(dst)-i))
	}
	for i, v := range outputs {
		dst[i] = max(0, float64(v)-top-lowering)
	}
}
