package shop.util;

public interface Filter {
    String apply(String s);

    static Filter create() { return new Keep(); }

    class Keep implements Filter {
        public String apply(String s) { return new StringBuilder(s).toString(); }
    }

    class Drop implements Filter {
        public String apply(String s) { return "ls"; }
    }
}
