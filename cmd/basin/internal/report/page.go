package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/output"
)

//go:embed page.html
var pageSource string

// HTML returns the report on some sections.
func HTML(version string, sections []Section) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": output.Printable,
		// "m = 4" reads badly across two lines.
		"prose":  func(s string) string { return strings.ReplaceAll(output.Printable(s), " = ", "\u00a0=\u00a0") },
		"tables": Section.allTables,
		"rows":   rowsOf,
		"owner":  Source.owner,
		"class":  func(v Verdict) string { return strings.ReplaceAll(v.String(), " ", "-") },
		"link":   func(folder, file string) string { return "./" + url.PathEscape(folder) + "/" + file },
		// Inside an img element, an SVG document can run no script and load nothing.
		"image": func(svg []byte) template.URL {
			return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
		},
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var caveat string
	if slices.ContainsFunc(sections, func(s Section) bool { return s.Quick }) {
		caveat = QuickCaveat
	}
	hasClaims := slices.ContainsFunc(sections, func(s Section) bool { return len(s.Findings) > 0 })
	var html bytes.Buffer
	err = page.Execute(&html, struct {
		Version, Caveat string
		Overview        overview
		Sources         []Source
		Sections        []Section
		HasClaims       bool // without any, the page says nothing of the paper
	}{version, caveat, newOverview(sections), []Source{Paper, Basin}, sections, hasClaims})
	return html.Bytes(), err
}
