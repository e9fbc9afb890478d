package shop

import (
	"context"
	"crypto/aes"
	"crypto/des"
	"crypto/md5"
	strong "crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"database/sql"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"html"
	"html/template"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/dlclark/regexp2"
	"github.com/dop251/goja"
	"github.com/gin-gonic/gin"
	"github.com/go-ldap/ldap/v3"
	"github.com/gorilla/sessions"
	"github.com/gorilla/websocket"
	"github.com/lestrrat-go/libxml2"
	"github.com/lestrrat-go/libxml2/parser"
	"go.mongodb.org/mongo-driver/bson"
	"go.mongodb.org/mongo-driver/mongo"
)

const dbPassword = "imitation-4-tests" // want 798

var apiPassword = os.Getenv("API_PASSWORD")

var (
	anyOrigin  = websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return true }} // want 352
	sameOrigin = websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return r.Host == "a" }}
)

func injections(ctx context.Context, r *http.Request, db *sql.DB, users *mongo.Collection, doc *xmlquery.Node) {
	x := r.PostFormValue("x")
	exec.Command("ls", x)
	db.QueryRowContext(ctx, fmt.Sprintf("SELECT a FROM t WHERE b = '%s'", x)) // want 89
	statement, _ := db.Prepare("SELECT a FROM t WHERE b = ?")
	statement.Query(x)
	var filter bson.M
	json.Unmarshal([]byte(x), &filter)
	users.Find(ctx, filter) // want 943
	users.Find(ctx, bson.M{"name": x})
	ldap.NewSearchRequest("dc=a", 0, 0, 0, 0, false, "(uid="+x+")", nil, nil) // want 90
	ldap.NewSearchRequest("dc=a", 0, 0, 0, 0, false, "(uid="+ldap.EscapeFilter(x)+")", nil, nil)
	xmlquery.Find(doc, "//a[@b='"+x+"']") // want 643
	xmlquery.Find(doc, "//a")
	goja.New().RunString(x) // want 95
	goja.New().RunString("1")
	template.New("a").Parse(x)                   // want 1336
	gob.NewDecoder(r.Body)                       // want 502
	libxml2.ParseString(x, parser.XMLParseNoEnt) // want 611
	libxml2.ParseString(x)
	regexp2.MustCompile(x, 0) // want 400
	regexp.MustCompile(x)
}

func files(r *http.Request) {
	x := r.URL.Path
	os.ReadFile(filepath.Join("/srv", x)) // want 22
	os.ReadFile(filepath.Join("/srv", filepath.Base(x)))
	os.ReadFile(filepath.Clean(x)) // want 22
	os.ReadFile(filepath.Join("/srv", filepath.Clean("/"+x)))
	os.ReadFile(filepath.Join("/srv", "/"+x)) // want 22
	real := filepath.Join("/srv", x)
	if strings.HasPrefix(real, "/srv/") {
		os.Open(real)
	}
	os.Create("/tmp/out") // want 377
	os.CreateTemp("", "out")
}

func responses(w http.ResponseWriter, r *http.Request, session *sessions.Session, page *template.Template) {
	x := r.FormValue("x")
	fmt.Fprintf(w, "<b>%s</b>", x) // want 79
	w.Write([]byte(html.EscapeString(x)))
	fmt.Fprintln(os.Stderr, x)
	page.Execute(w, x)
	http.Get(x) // want 918
	http.Get("https://example.com/?q=" + x)
	http.Redirect(w, r, x, http.StatusFound) // want 601
	if u, err := url.Parse(x); err == nil && u.Hostname() == "example.com" {
		http.Redirect(w, r, u.String(), http.StatusFound)
	}
	http.SetCookie(w, &http.Cookie{Name: "a"}) // want 614
	http.SetCookie(w, &http.Cookie{Name: "a", Secure: true})
	session.Values["user"] = x // want 501
	session.Values["page"] = len(x)
	w.Header().Set("Content-Type", "text/plain")
	w.Write([]byte(x))
}

func bound(c *gin.Context) {
	var in job
	c.ShouldBindJSON(&in)
	exec.Command(in.command)   // want 78
	exec.Command(c.Query("a")) // want 78
	c.JSON(200, in)
}

func cryptography(key []byte) {
	md5.Sum(key) // want 328
	sha256.Sum256(key)
	des.NewCipher(key) // want 327
	aes.NewCipher(key)
	rand.IntN(10) // want 330
	strong.Read(key)
	_ = &tls.Config{InsecureSkipVerify: true} // want 295
	_ = &tls.Config{InsecureSkipVerify: false}
}
