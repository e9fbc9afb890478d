package reduce

import (
	"cmp"
	"slices"
	"strings"

	"glovebox/engines/detonate/analysis"
)

// deepest bounds the nesting of a process tree and of a configuration.
const deepest = 200

func (r *reducer) signature() {
	s := analysis.Signature{Severity: "info", TaskID: r.task}
	for key := range r.in.Object() {
		switch key {
		case "name":
			s.Name = r.in.Text()
		case "description":
			s.Description = r.in.Text()
		case "severity":
			level, _ := r.in.Number()
			s.Severity = []string{"info", "low", "medium", "high", "critical"}[int(min(max(level, 0), 4))]
		case "families":
			r.families()
		case "ttp", "ttps":
			s.Attack = r.attackIDs()
		}
	}
	if s.Name != "" && r.room("signatures", len(r.Signatures)) {
		r.Signatures = append(r.Signatures, s)
	}
}

// signatureTechniques reads an item of CAPE's list, which stands apart from its signatures.
func (r *reducer) signatureTechniques() {
	var name string
	var ids []string
	for key := range r.in.Object() {
		switch key {
		case "signature":
			name = r.in.Text()
		case "ttp", "ttps":
			ids = r.attackIDs()
		}
	}
	if r.room("techniques", max(len(r.techniques), len(r.techniques[name]))) {
		r.techniques[name] = append(r.techniques[name], ids...)
	}
}

// attackIDs reads CAPE's list of techniques, or the keys of Cuckoo's object.
func (r *reducer) attackIDs() (ids []string) {
	add := func(id string) {
		if len(id) >= len("T1055") && len(id) <= len("T1055.001") && id[0] == 'T' && strings.Trim(id[1:], "0123456789.") == "" && len(ids) < 100 {
			ids = append(ids, id)
		}
	}
	if r.in.Kind() == '{' {
		for id := range r.in.Object() {
			add(id)
		}
		return ids
	}
	for range r.in.Each() {
		add(r.in.Text())
	}
	return ids
}

func (r *reducer) addTechniques() {
	for i := range r.Signatures {
		s := &r.Signatures[i]
		s.Attack = append(s.Attack, r.techniques[s.Name]...)
		slices.Sort(s.Attack)
		s.Attack = slices.Compact(s.Attack)
	}
}

func (r *reducer) behaviour() {
	for key := range r.in.Object() {
		switch key {
		case "processtree":
			r.each(func() { r.process(0) })
		case "processes": // every API call of each: nearly all of a large report
			r.each(func() { r.sawProcess = true })
		}
	}
}

func (r *reducer) process(depth int) {
	r.sawProcess = true
	if !r.room("processes", len(r.Processes)) {
		return
	}
	// Its place comes before its children's, whatever the order of its keys.
	p, place := analysis.Process{Depth: depth, TaskID: r.task}, len(r.Processes)
	r.Processes = append(r.Processes, p)
	for key := range r.in.Object() {
		switch key {
		case "pid":
			pid, _ := r.in.Number()
			p.PID = int(pid)
		case "name", "process_name":
			p.Name = r.in.Text()
		case "command_line":
			p.CommandLine = r.in.Text()
		case "environ":
			r.under("CommandLine", func() { p.CommandLine = r.in.Text() })
		case "children":
			r.each(func() { r.process(min(depth+1, deepest)) })
		}
	}
	r.Processes[place] = p
}

func (r *reducer) file(payload bool) {
	f := analysis.File{Payload: payload, TaskID: r.task}
	var name string
	for key := range r.in.Object() {
		switch key {
		case "sha256":
			f.SHA256 = strings.ToLower(r.in.Text())
		case "md5":
			f.MD5 = strings.ToLower(r.in.Text())
		case "size":
			size, _ := r.in.Number()
			f.Size = int64(size)
		case "type":
			f.Type = r.in.Text()
		case "guest_paths", "filepath":
			f.Path = r.first()
		case "name":
			name = r.first()
		}
	}
	if !payload { // a payload's name is only its hash
		f.Path = cmp.Or(f.Path, name)
	}
	if f.SHA256 != "" && r.room("dropped files", len(r.Dropped)) {
		r.Dropped = append(r.Dropped, f)
	}
}

// first reads a text, or the first of a list of them.
func (r *reducer) first() (text string) {
	for range r.in.Each() {
		text = cmp.Or(text, r.in.Text())
	}
	return text
}

func (r *reducer) extracted() {
	for key := range r.in.Object() {
		switch key {
		case "payloads":
			r.each(func() { r.file(true) })
		case "configs":
			r.each(r.capeConfig)
		}
	}
}

func (r *reducer) capeConfig() {
	for family := range r.in.Object() {
		if !strings.HasPrefix(family, "_") { // those are the server's own notes
			r.family(family)
			r.settings(family, "", 0)
		}
	}
}

func (r *reducer) cuckooConfig() {
	start, family := len(r.Config), ""
	for key := range r.in.Object() {
		if key == "family" {
			family = r.in.Text()
		} else {
			r.settings("", key, 0)
		}
	}
	r.family(family)
	for i := start; i < len(r.Config); i++ {
		r.Config[i].Family = family
	}
}

// settings flattens a value of any shape into one setting for each text in it.
func (r *reducer) settings(family, key string, depth int) {
	switch kind := r.in.Kind(); {
	case depth > deepest:
		r.room("levels of configuration", most)
	case kind == '[':
		r.each(func() { r.settings(family, key, depth+1) })
	case kind == '{':
		for name := range r.in.Object() {
			r.settings(family, childKey(key, name), depth+1)
		}
	default:
		value := r.located()
		if value.text != "" && r.room("configuration values", len(r.Config)) {
			r.Config = append(r.Config, analysis.Setting{Family: family, Key: key, Value: value.text, TaskID: r.task})
		}
		r.configured(key, value)
	}
}

func childKey(parent, name string) string {
	const longest = 200
	key := strings.TrimPrefix(parent+"."+name, ".")
	return strings.ToValidUTF8(key[:min(len(key), longest)], "")
}
