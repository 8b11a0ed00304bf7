package migrate

import "encoding/json"

// Trained gives a train.json of format 1 the settings that it lacks: no such model was tuned, and
// the first release had no choice of the others. It returns any other text as it is.
func Trained(text []byte) []byte {
	var record, settings map[string]json.RawMessage
	if json.Unmarshal(text, &record) != nil || string(record["train_format"]) != "1" ||
		json.Unmarshal(record["settings"], &settings) != nil || settings == nil {
		return text
	}
	implied := `{"tune": false}`
	if settings["optimizer"] == nil {
		implied = `{"tune": false, "optimizer": "sgd", "sampling": "replacement", "decay": "power",
			"init_scale": 1, "weight_decay": 0}`
	}
	// None of these can fail, as all the values are valid JSON.
	_ = json.Unmarshal([]byte(implied), &settings)
	record["settings"], _ = json.Marshal(settings)
	text, _ = json.Marshal(record)
	return text
}
