package train

import (
	"encoding/json"
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/migrate"
)

const (
	// formatVersion is that of train.json.
	formatVersion = 2
	// weightsFormat is that of the weights' metadata, which users' own programs read.
	weightsFormat = 1
)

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

	// The first two releases wrote none of the rest.

	Fingerprint   string `json:"fingerprint,omitempty"`
	SeenIsPartial bool   `json:"seen_is_partial,omitempty"`
	// Hashes are those of the files that Load reads, by name. Unlike the folder's hidden manifest, they
	// go along when somebody copies a model file by file.
	Hashes map[string]string `json:"sha256,omitempty"`
}

// formatOf returns the version of a train.json, or 0 if it has none.
func formatOf(text []byte) int {
	var r struct {
		Format int `json:"train_format"`
	}
	_ = json.Unmarshal(text, &r) // a failure leaves 0
	return r.Format
}

func parseRecord(text []byte) (*record, error) {
	r := new(record)
	switch err := json.Unmarshal(migrate.Trained(text), r); {
	case formatOf(text) > formatVersion:
		return nil, fmt.Errorf("%s has format %d, and this basin reads up to %d: use a newer basin",
			recordName, formatOf(text), formatVersion)
	case err != nil || r.Format < 1 || r.Report == nil || r.Settings.Tune == nil,
		r.Encoding == nil || r.Encoding.Check() != nil:
		return nil, fmt.Errorf("%s is damaged, or basin train did not write it", recordName)
	}
	return r, nil
}

func mustJSON[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("train: encoding checked values: %v", err))
	}
	return text
}
