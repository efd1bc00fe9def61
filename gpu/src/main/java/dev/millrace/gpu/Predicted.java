package dev.millrace.gpu;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Prediction;
import dev.millrace.rows.Origin;

/** A prediction, and where its row came from. */
public record Predicted(Origin origin, Prediction prediction) {
    /** Returns {@code prediction}, {@code probabilities} and {@code origin}, which has a {@code split}, an {@code offset} and any {@code part}. */
    public String toJson() {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.putPOJO("prediction", prediction.value()).putPOJO("probabilities", prediction.probabilities());
        ObjectNode from =
                json.putObject("origin").put("split", origin.split().name()).put("offset", origin.offset());
        if (origin.parts() > 1) {
            from.put("part", origin.part());
        }
        return json.toString();
    }
}
