#include <unistd.h>

#include "mpi/broker.h"

/* libpmix's threads still run, so nothing is torn down. */
int main(void)
{
    _exit(broker_main());
}
