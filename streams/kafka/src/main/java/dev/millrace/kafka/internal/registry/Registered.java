package dev.millrace.kafka.internal.registry;

import java.util.Map;

/**
 * A schema as a registry holds it.
 *
 * @param type {@code AVRO}, {@code PROTOBUF} or {@code JSON}
 * @param references the texts of all the schemas that it uses, by the names that it knows them by. Each comes after those that it uses itself
 * @param version its number in its subject, or 0 if that is not known
 */
public record Registered(String type, String text, Map<String, String> references, int version) {
    public Registered asVersion(int number) {
        return new Registered(type, text, references, number);
    }
}
