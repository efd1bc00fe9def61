package dev.millrace.s3.internal;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A bucket and a key with no slash at either end, which is empty for the whole bucket. A key is taken as it is written, with no escapes. */
public record Address(String bucket, String key) {
    static final String SCHEME = "s3://";
    private static final Pattern FORM = Pattern.compile("(?s)s3://([\\w.-]+)(?:/+(.*?))?/*");

    public static Address parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("Expected an address such as s3://bucket/key, got \"" + text + "\"");
        }
        return new Address(parts.group(1), Objects.requireNonNullElse(parts.group(2), ""));
    }

    /** What the keys below it start with. */
    String prefix() {
        return key.isEmpty() ? "" : key + "/";
    }

    Address resolve(String name) {
        return new Address(bucket, prefix() + name);
    }

    @Override
    public String toString() {
        return SCHEME + bucket + (key.isEmpty() ? "" : "/" + key);
    }
}
