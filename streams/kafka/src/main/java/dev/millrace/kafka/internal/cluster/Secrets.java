package dev.millrace.kafka.internal.cluster;

import dev.millrace.streams.SourceException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Keeps passwords out of errors. Kafka's parser quotes the part of a JAAS line that it stumbles on, which may be one. */
public final class Secrets {
    private static final Pattern SECRET_NAME =
            Pattern.compile("(?i).*(password|secret|jaas|token|credential|\\.key$).*");
    private static final Pattern HARMLESS = Pattern.compile("required|username|password|[\\w.]*LoginModule");

    private Secrets() {}

    /** Returns an exception with the cause's message, and with the cause itself only if that shows no secret. */
    public static SourceException failure(String what, Throwable cause, Map<String, Object> properties) {
        List<Throwable> chain = Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
                .limit(20)
                .toList();
        List<Pattern> secrets = properties.entrySet().stream()
                .filter(property -> SECRET_NAME.matcher(property.getKey()).matches())
                .flatMap(property -> Pattern.compile("[^\\w$.-]+").splitAsStream(String.valueOf(property.getValue())))
                .filter(word -> word.length() > 1 && !HARMLESS.matcher(word).matches())
                .map(word -> Pattern.compile("(?<!\\w)" + Pattern.quote(word) + "(?!\\w)"))
                .toList();
        Throwable root = chain.get(chain.size() - 1);
        String reason = root instanceof Error ? root.toString() : String.valueOf(root.getMessage());
        for (Pattern secret : secrets) {
            reason = secret.matcher(reason).replaceAll("[hidden]");
        }
        boolean leaks = secrets.stream()
                .anyMatch(secret -> secret.matcher(chain.toString()).find());
        return new SourceException(what + ": " + reason, leaks ? null : cause);
    }
}
