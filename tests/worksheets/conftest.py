from tests.assignments.fixtures import course as course
