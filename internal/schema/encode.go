package schema

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Encode returns the JSON of *v with empty lists and maps as [] and {}, never null,
// so that it fits the schema of T. It fills in those of *v to do so.
func Encode[T any](v *T) ([]byte, error) {
	fill(reflect.ValueOf(v))
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), nil
}

func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		fill(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields builds a StructField for each, at several times the cost
			fill(v.Field(i))
		}
	case reflect.Map:
		if v.IsNil() && v.CanSet() {
			v.Set(reflect.MakeMap(v.Type()))
		}
	case reflect.Slice:
		elem := v.Type().Elem().Kind()
		if v.IsNil() && v.CanSet() && v.Type() != reflect.TypeFor[json.RawMessage]() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		if elem == reflect.Struct || elem == reflect.Pointer || elem == reflect.Slice {
			for i := range v.Len() {
				fill(v.Index(i))
			}
		}
	}
}
