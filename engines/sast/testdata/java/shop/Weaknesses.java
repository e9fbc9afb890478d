package shop;

import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.security.*;
import java.sql.*;
import java.util.*;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.naming.directory.*;
import javax.net.ssl.*;
import javax.servlet.http.*;
import javax.xml.parsers.*;
import javax.xml.xpath.*;
import org.owasp.encoder.Encode;
import shop.util.Text;

class Weaknesses {
    static final String DB_PASSWORD = "imitation-4-tests"; // want 798
    static final String API_PASSWORD = System.getenv("API_PASSWORD");

    void commands(HttpServletRequest request, boolean windows, ScriptEngine engine) throws Exception {
        String x = request.getParameter("x");
        new ProcessBuilder("ls", x);
        List<String> words = new ArrayList<>();
        if (windows) { words.add("cmd.exe"); words.add("/c"); } else { words.add("sh"); words.add("-c"); }
        words.add("echo " + x);
        new ProcessBuilder().command(words); // want 78
        Runtime.getRuntime().exec(new String[] {"ls"}, new String[] {x}); // want 78
        engine.eval(x); // want 95
        engine.eval("1");
    }

    void queries(HttpServletRequest request, Connection db, DirContext directory, Object doc) throws Exception {
        String x = request.getParameter("x");
        db.createStatement().execute("SELECT a FROM t WHERE b = '" + Encode.forHtml(x) + "'"); // want 89
        PreparedStatement bound = db.prepareStatement("SELECT a FROM t WHERE b = ?");
        bound.setString(1, x);
        bound.execute();
        Document.parse("{a: '" + x + "'}"); // want 943
        new Document("a", x);
        directory.search("dc=a", "(uid=" + x + ")", new SearchControls()); // want 90
        directory.search("dc=a", "(uid={0})", new Object[] {x}, new SearchControls());
        XPath xpath = XPathFactory.newInstance().newXPath();
        xpath.evaluate("//a[@b='" + x + "']", doc); // want 643
        xpath.evaluate("//a[@b=$b]", doc);
        Velocity.evaluate(null, null, "a", x); // want 1336
        Velocity.evaluate(null, null, x, "$a");
        Pattern.compile(x); // want 400
        Pattern.compile(Pattern.quote(x));
    }

    void files(HttpServletRequest request) throws Exception {
        String x = request.getParameter("x");
        new FileInputStream(new File("/srv", x)); // want 22
        new File("/srv", new File(x).getName()).exists();
        Files.readAllBytes(Paths.get("/srv").resolve(x)); // want 22
        Path real = Paths.get("/srv").resolve(x).normalize();
        if (real.startsWith("/srv")) Files.readAllBytes(real);
        File file = new File("/srv", x);
        if (file.getPath().startsWith("/srv")) file.delete(); // want 22
        if (!file.getCanonicalPath().startsWith("/srv/")) return;
        file.delete();
        File.createTempFile("a", "b"); // want 377
        Files.createTempFile("a", "b");
    }

    void parsers(HttpServletRequest request) throws Exception {
        new ObjectInputStream(request.getInputStream()).readObject(); // want 502
        new Yaml().load(request.getReader()); // want 502
        new Yaml(new SafeConstructor()).load(request.getReader());
        DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
        factory.newDocumentBuilder().parse(request.getInputStream()); // want 611
        factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        factory.newDocumentBuilder().parse(request.getInputStream());
    }

    static String entities(String s) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < s.length(); i++) {
            char c = s.charAt(i);
            switch (c) {
                case '<': out.append("&lt;"); break;
                default: out.append(c);
            }
        }
        return out.toString();
    }

    void responses(HttpServletRequest request, HttpServletResponse response) throws Exception {
        String x = request.getParameter("x");
        response.getWriter().printf("<b>%s</b>", new Object[] {x}); // want 79
        PrintWriter out = response.getWriter();
        out.write(x.toCharArray()); // want 79
        out.println(Encode.forHtml(x));
        out.println(entities(x));
        System.out.println(x);
        new URL(x).openStream(); // want 918
        new URL("https://example.com/" + x).openStream();
        response.sendRedirect(x); // want 601
        if (new URI(x).getHost().equals("example.com")) response.sendRedirect(x);
        request.getSession().setAttribute(Encode.forHtml(x), "a"); // want 501
        request.getSession().setAttribute("a", "b");
        Cookie plain = new Cookie("a", x), secure = new Cookie("a", x);
        plain.setSecure(false);
        secure.setSecure(true);
        response.addCookie(plain); // want 614
        response.addCookie(secure);
    }

    void cryptography(HttpsURLConnection connection) throws Exception {
        Properties settings = new Properties();
        settings.load(getClass().getClassLoader().getResourceAsStream("shop.properties"));
        MessageDigest.getInstance(settings.getProperty("legacy.digest", "SHA-512")); // want 328
        MessageDigest.getInstance(settings.getProperty("digest", "MD5"));
        Cipher.getInstance(Text.CIPHER); // want 327
        Cipher.getInstance("AES/GCM/NoPadding");
        new java.util.Random().nextInt(); // want 330
        Random strong = SecureRandom.getInstance("SHA1PRNG");
        strong.nextInt();
        connection.setHostnameVerifier((host, session) -> true); // want 295
        connection.setHostnameVerifier((host, session) -> host.equals("a"));
    }

    static class Trusting implements X509TrustManager {
        public void checkServerTrusted(X509Certificate[] chain, String type) {} // want 295
    }

    static class Checking implements X509TrustManager {
        public void checkServerTrusted(X509Certificate[] chain, String type) { chain[0].checkValidity(); }
    }
}
