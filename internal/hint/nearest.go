package hint

import "strings"

// Nearest returns the candidate that word was most likely meant to be, or "" when
// there are no candidates.
func Nearest(word string, candidates []string) string {
	const longest = 64 // bounds the cost for a word that is no typing slip
	word = strings.ToLower(word[:min(len(word), longest)])
	best, bestCost := "", 0
	for _, c := range candidates {
		cost := 2 * distance(word, c)
		if word != "" && (strings.Contains(c, word) || strings.Contains(word, c)) {
			cost = min(cost, 3) // "path" means "file_path" sooner than "case"
		}
		if best == "" || cost < bestCost {
			best, bestCost = c, cost
		}
	}
	return best
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
