// Server answers HTTP requests with the predictions of a network that basin train saved.
//
//	basin train penguins.csv --target species --out model
//	go run ./examples/server model localhost:8080
//	curl localhost:8080/predict -d '[{"island": "Dream", "bill_length_mm": 39.5, ...}]'
//
// It answers with a class or a value for each row: [{"class":"Adelie"}].
// With -format bfloat16 or -format int8 it keeps the weights in a half or a quarter of the memory.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"
)

func main() {
	log.SetFlags(0)
	format := flag.String("format", "float32", "of the weights: float32, bfloat16 or int8")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: server [-format FORMAT] FOLDER HOST:PORT")
	}
	m, err := load(flag.Arg(0), *format)
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: flag.Arg(1), Handler: handler(m), ReadTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func handler(m *model) http.Handler {
	const mostBytes = 1 << 20
	mux := http.NewServeMux()
	mux.HandleFunc("POST /predict", func(w http.ResponseWriter, r *http.Request) {
		answers, err := answerBody(m, http.MaxBytesReader(w, r.Body, mostBytes))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(answers); err != nil {
			log.Print(err)
		}
	})
	return mux
}

func answerBody(m *model, body io.Reader) ([]answer, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var rows []row
	if err := json.Unmarshal(text, &rows); err != nil {
		return nil, fmt.Errorf("the body must be a JSON array of objects: %w", err)
	}
	return m.predict(rows)
}
