package train

import (
	"fmt"
	"io"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Summary counts a file's rows, and scores those that have a target. Its JSON form is the output of basin predict.
type Summary struct {
	Rows      int `json:"rows"`
	Predicted int `json:"predicted"`
	Score
	// Unseen is the score without the rows that the model was trained on. It is nil if there are none of those.
	Unseen *Score `json:"unseen,omitempty"`
}

// Score is how well a model does on some rows.
type Score struct {
	Scored   int           `json:"scored"`
	Loss     *output.Float `json:"loss,omitempty"`
	Accuracy *output.Float `json:"accuracy,omitempty"`
	RMSE     *output.Float `json:"rmse,omitempty"`
}

func (s *Summary) String() string {
	text := fmt.Sprintf("predicted %d of %d rows", s.Predicted, s.Rows)
	switch {
	case s.Accuracy != nil:
		text += fmt.Sprintf("; on the %d with one of the model's classes as their target: %s", s.Scored, s.figures())
	case s.RMSE != nil:
		text += fmt.Sprintf("; on the %d with a target: %s", s.Scored, s.figures())
	}
	if s.Unseen != nil {
		text += fmt.Sprintf(". That is no test score, as the model was trained on %d of them", s.Scored-s.Unseen.Scored)
		if s.Unseen.Scored > 0 {
			text += fmt.Sprintf("; on the other %d: %s", s.Unseen.Scored, s.Unseen.figures())
		}
	}
	return text
}

func (s Score) figures() string {
	if s.Accuracy != nil {
		return fmt.Sprintf("accuracy %v, loss %v", s.Accuracy, s.Loss)
	}
	return fmt.Sprintf("rms error %v, loss %v", s.RMSE, s.Loss)
}

func (m *Model) scoreOf(t totals) Score {
	result, s := Score{Scored: t.loss.rows}, t.score(m.Encoding)
	switch {
	case t.loss.rows == 0:
	case m.Settings.Task == classes:
		result.Loss, result.Accuracy = optional(s.loss), optional(s.accuracy)
	default:
		result.Loss, result.RMSE = optional(s.loss), optional(s.rmse)
	}
	return result
}

// Print writes the summary for a person to read.
func (s *Summary) Print(w io.Writer) error {
	_, err := fmt.Fprintln(w, s)
	return err
}
