package dev.millrace.kafka.internal.formats;

import dev.millrace.internal.Shown;
import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.internal.registry.Registered;
import dev.millrace.kafka.internal.registry.RegistryClient;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.SourceException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds how to read the values that have a schema's id. */
public final class RegistryFormats {
    private RegistryFormats() {}

    /** Reads each as the latest version of its subject. */
    public static ValueSchema latest(RegistryClient registry, Predicate<String> isTopic, @Nullable Envelope envelope) {
        Unwrapping json = new Unwrapping(envelope);
        return new Framed(id -> registry.schema(id)
                .map(written -> switch (written.type()) {
                    case "AVRO" ->
                        Needs.avro(() -> AvroFormat.of(written, latest(registry, id, written, isTopic), envelope));
                    case "PROTOBUF" ->
                        Needs.protobufText(
                                () -> ProtobufFormat.of(written, latest(registry, id, written, isTopic), envelope));
                    case "JSON" -> json;
                    default ->
                        throw new IllegalArgumentException("it is of the unknown type " + Shown.quoted(written.type()));
                })
                .orElse(null));
    }

    /** Other topics may share a schema, and go their own way from it. A subject that is not a topic's is named after its record. */
    private static Registered latest(RegistryClient registry, int id, Registered written, Predicate<String> isTopic) {
        List<String> subjects = registry.subjectsOf(id);
        return Stream.concat(
                        subjects.stream()
                                .filter(subject -> subject.endsWith("-value")
                                        && isTopic.test(subject.replaceFirst("-value$", ""))),
                        subjects.stream().filter(subject -> !subject.matches("(?s).*-(key|value)")))
                .findFirst()
                .flatMap(registry::latest)
                .filter(latest -> latest.type().equals(written.type()))
                .orElse(written);
    }

    /** Reads Avro as a schema that the user gave, or with none, each as it was written. */
    public static ValueSchema avro(
            IntFunction<Optional<Registered>> schemas, @Nullable String reader, @Nullable Envelope envelope) {
        Function<Registered, ValueSchema> reading = Needs.avro(
                () -> reader == null ? AvroFormat.unresolved(envelope) : AvroFormat.readingAs(reader, envelope));
        return new Framed(id -> schemas.apply(id).map(reading).orElse(null));
    }

    /** Calls the user's own look-up again while it throws. */
    public static IntFunction<Optional<Registered>> asking(
            RowFunction<Integer, @Nullable String> schemaOfId, Retries retries) {
        return id -> {
            try {
                return retries.call(
                                "Looking up the Avro schema with id " + id,
                                () -> Optional.ofNullable(schemaOfId.apply(id)),
                                failure -> true)
                        .map(text -> new Registered("AVRO", text, Map.of()));
            } catch (Exception e) {
                throw e instanceof SourceException known
                        ? known
                        : new SourceException("Looking up the Avro schema with id " + id + " failed: " + e, e);
            }
        };
    }
}
