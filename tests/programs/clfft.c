// Takes a Fourier transform of mixed radix with clFFT.

#include <clFFT.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

#include "first_device.h"

enum { N = 2 * 2 * 2 * 3 * 5 * 7 };
static float complex signal[N], spectrum[N];

int main(void) {
    for (int n = 0; n < N; n++) signal[n] = n % 11 - 5 + I * (n % 4);

    open_first_device();
    cl_mem data = upload(signal, sizeof signal);
    clfftSetupData setup;
    clfftPlanHandle plan;
    size_t length = N;
    int wrong = clfftInitSetupData(&setup) || clfftSetup(&setup) ||
                clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length) ||
                clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &data, NULL, NULL) ||
                download(data, spectrum, sizeof spectrum);
    clfftTeardown();

    for (int k = 0; k < N; k++) {
        double complex expected = 0;
        for (int n = 0; n < N; n++) expected += signal[n] * cexp(-2 * M_PI * I * k * n / N);
        wrong |= !(cabs(spectrum[k] - expected) < 1e-2);
    }
    puts(wrong ? "wrong" : "right");
}
