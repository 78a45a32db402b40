use super::Vacancies;

pub(super) fn place(vacancies: &Vacancies<'_>) -> Option<u32> {
    vacancies.units.first().copied()
}
