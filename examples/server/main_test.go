package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/basin/basin/kernels"
)

func post(h http.Handler, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/predict", strings.NewReader(body)))
	return response
}

// table is the same rows as CSV and as JSON objects. Some have no size.
func table() (csv string, objects []string) {
	csv = "size,colour,price,kind\n"
	for i := range 150 {
		size, colour := strconv.Itoa(i*37%101), []string{"red", "green", "blue"}[i%3]
		object := fmt.Sprintf(`{"size": %s, "colour": %q}`, size, colour)
		if i%11 == 0 {
			size, object = "", fmt.Sprintf(`{"colour": %q}`, colour)
		}
		price := float64(i*37%101) + 30.5*float64(i%3)
		csv += fmt.Sprintf("%s,%s,%g,%s\n", size, colour, price, []string{"cheap", "fair", "dear"}[int(price)/55])
		objects = append(objects, object)
	}
	return csv, objects
}

func TestAnswersAreThoseOfBasinPredict(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the command")
	}
	folder := t.TempDir()
	run := func(program string, args ...string) string {
		out, err := exec.CommandContext(t.Context(), program, args...).Output()
		if err != nil {
			t.Fatalf("%s %v: %v", program, args, err)
		}
		return string(out)
	}
	basin, data := filepath.Join(folder, "basin.exe"), filepath.Join(folder, "rows.csv")
	run("go", "build", "-o", basin, "../../cmd/basin")
	csv, objects := table()
	if err := os.WriteFile(data, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	for target, flags := range map[string]string{"kind": "--ignore price", "price": "--ignore kind --bias --activation tanh"} {
		saved := filepath.Join(folder, target)
		run(basin, append([]string{"train", data, "--out", saved, "--target", target}, strings.Fields(flags+" --epochs 30 --hidden 16,8 --gaps fill")...)...)
		lines := strings.Split(run(basin, "predict", saved, data), "\n")[1:]
		m, err := load(saved, "float32")
		if err != nil {
			t.Fatal(err)
		}
		var clients sync.WaitGroup
		for first := range 20 {
			clients.Go(func() { checkAnswers(t, handler(m), objects[7*first:], lines[7*first:]) })
		}
		clients.Wait()
		checkRefusals(t, handler(m))
	}
}

func checkAnswers(t *testing.T, h http.Handler, objects, lines []string) {
	var answers []answer
	response := post(h, "["+strings.Join(objects, ",")+"]")
	if err := json.Unmarshal(response.Body.Bytes(), &answers); err != nil || len(answers) != len(objects) {
		t.Errorf("%d rows got the response %s", len(objects), response.Body)
	}
	for i, a := range answers {
		want, _, _ := strings.Cut(lines[i], ",")
		value, err := strconv.ParseFloat(want, 64)
		if same := a.Class != nil && *a.Class == want || err == nil && a.Value != nil && math.Abs(*a.Value-value) < 1e-3; !same {
			got, _ := json.Marshal(a)
			t.Errorf("%s gets %s, want %s", objects[i], got, want)
			return
		}
	}
}

func checkRefusals(t *testing.T, h http.Handler) {
	for body, want := range map[string]string{
		`{"size": 1}`:              "a JSON array",
		`[{}] []`:                  "a JSON array",
		`[{}, {"size": "3"}]`:      `row 2: "size": it must be a number`,
		`[{"colour": "mauve"}]`:    `"colour": it must be one of`,
		`[{"size": 1e300}]`:        "too large",
		strings.Repeat(" ", 1<<21): "too large",
	} {
		if response := post(h, body); response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%.30s gets %d %s, want %q", body, response.Code, response.Body, want)
		}
	}
}

func TestTheFirstReleasesFolderLoads(t *testing.T) {
	m, err := load("../../cmd/basin/testdata/format1/trained", "float32")
	if err != nil {
		t.Fatal(err)
	}
	if response := post(handler(m), "[{}]"); !strings.Contains(response.Body.String(), "is missing") {
		t.Errorf("an empty row gets %s", response.Body)
	}
	if _, err := load(t.TempDir(), "float32"); err == nil {
		t.Error("an empty folder loads")
	}
}

func TestSmallFormatsAreNearButNotTheSame(t *testing.T) {
	const folder = "../../cmd/basin/testdata/format1/trained"
	firstLayer := func(format string) []float32 {
		m, err := load(folder, format)
		if err != nil {
			t.Fatal(err)
		}
		x, y := kernels.NewMatrix[float32](1, m.widths[0]), kernels.NewMatrix[float32](1, m.widths[1])
		x.Data[0] = 1
		m.layers[0].Linear(y, x)
		return y.Data
	}
	want := firstLayer("float32")
	for _, format := range []string{"bfloat16", "int8"} {
		got := firstLayer(format)
		if slices.Equal(got, want) || !slices.EqualFunc(got, want, func(a, b float32) bool { return max(a-b, b-a) < 0.01 }) {
			t.Errorf("%s gives %v, and float32 %v", format, got, want)
		}
	}
	if _, err := load(folder, "int4"); err == nil || !strings.Contains(err.Error(), `"int4"`) {
		t.Errorf("an unknown format gets %v", err)
	}
}
