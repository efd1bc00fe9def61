package dev.millrace.s3.internal;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.function.Supplier;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Makes requests, and turns their failures into those of files. The SDK has tried again by then. */
record Requests(Supplier<S3Client> client) {
    static final int CONDITION_FAILED = 412;

    interface Request<T> {
        T make(S3Client s3) throws IOException;
    }

    <T> T about(Address address, Request<T> request) throws IOException {
        try {
            return request.make(client.get());
        } catch (SdkException e) {
            if (e instanceof S3Exception refusal && refusal.statusCode() == 404) {
                throw new NoSuchFileException(
                        address.toString(), null, refusal.awsErrorDetails().errorMessage());
            }
            // That version is gone. Some servers also answer so for an object that has been deleted.
            if (e instanceof S3Exception refusal && refusal.statusCode() == CONDITION_FAILED) {
                throw new NoSuchFileException(
                        address.toString(),
                        null,
                        "it has been replaced or deleted since it was first looked at; build the source again");
            }
            throw new IOException(address + ": " + e.getMessage(), e);
        }
    }
}
