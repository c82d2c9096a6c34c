package plan

import (
	"crypto/sha1"
	"fmt"
	"path"
	"strings"
)

// Slug returns the name of a PRD's folder under .tenaz. prdPath is relative to the repository root.
func Slug(prdPath string) string {
	stem := strings.TrimSuffix(path.Base(prdPath), path.Ext(prdPath))
	return fmt.Sprintf("%s-%.2x", stem, sha1.Sum([]byte(prdPath)))
}
