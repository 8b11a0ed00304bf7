package migrate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/dataset"
)

var (
	untitled      = regexp.MustCompile(`^column (\d{1,6})$`)
	delimiterNote = regexp.MustCompile(`, (\w+)-separated[,)]`)
	firstNote     = regexp.MustCompile(`: read \d+ rows? of (\d{1,6}) columns? \(.*?(?:decimal (point|comma).*)?\)$`)
)

// Schema finds that of a model of the first release, which saved none, from its encoding, its reading flags and
// the reader's notes.
func Schema(e *dataset.Encoding, flags dataset.Flags, notes []string) *dataset.Schema {
	s := &dataset.Schema{UnitsUnknown: true}
	var titles []string
	for _, f := range e.Features {
		titles = append(titles, f.Column)
	}
	if flags.Labels == "" {
		titles = append(titles, e.Target.Column)
	}
	s.Named = slices.ContainsFunc(titles, func(title string) bool { return !untitled.MatchString(title) })
	if parts := firstNote.FindStringSubmatch(strings.Join(notes[:min(1, len(notes))], "")); parts != nil {
		s.Decimal = parts[2]
		if width, _ := strconv.Atoi(parts[1]); !s.Named {
			s.Columns = slices.Repeat([]dataset.SchemaColumn{{Unused: true}}, width)
		}
	}
	for _, title := range titles {
		c, position := dataset.SchemaColumn{Name: title}, len(s.Columns)+1
		if parts := untitled.FindStringSubmatch(title); parts != nil {
			c.Name = ""
			if !s.Named {
				position, _ = strconv.Atoi(parts[1])
			}
		}
		c.Exact = slices.ContainsFunc(flags.Categorical, func(reference string) bool {
			return s.Refers(reference, title, position)
		})
		for len(s.Columns) < position {
			s.Columns = append(s.Columns, dataset.SchemaColumn{Unused: true})
		}
		if position > 0 {
			s.Columns[position-1] = c
		}
		if flags.Labels == "" {
			s.Target, s.Unordered = position, s.Named
		}
	}
	UseFirstRules(s)
	return s
}

// Reading completes the schema and the flags of a model that a release saved, from the reader's notes.
func Reading(s *dataset.Schema, flags *dataset.Flags, notes []string) {
	if s.Delimiter != "" {
		return
	}
	flags.Recode = OrLatin1
	if parts := delimiterNote.FindStringSubmatch(strings.Join(notes, "\n")); parts != nil {
		s.Delimiter = parts[1]
	}
}

// UseFirstRules has a schema take 2E2, 1D1 and 3- for numbers in every column, as the first release did.
func UseFirstRules(s *dataset.Schema) {
	for j := range s.Columns {
		s.Columns[j].Forms = dataset.AllForms
	}
}
